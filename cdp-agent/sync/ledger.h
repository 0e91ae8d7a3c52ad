/* A run's books: what the store held, what the run holds now, and the one commit that is on its way.
 * No I/O and no clock. */
#pragma once

#include "cdp-agent/sync/snapshot.h"
#include "lib/commit.h"
#include "lib/merge.h"

typedef struct {
	Stamp stamp;      /* its version is the base version of the next commit */
	char *etag;       /* of that version; NULL makes the next pull a full one */
	gint64 synced_ms; /* when the store was last known to be at that version */

	/* The unsent changes are the difference between these two. A key that another run has also changed
	 * keeps its old base entry until the service has judged between them. */
	State *base;
	State *state; /* `ms` is when this run changed the value, or 0 */

	bool is_settled; /* they are known to hold nothing to send, which spares comparing them */

	State *deleted; /* keys, and when they went: a reused browser profile may still hold them */
	State *aside;   /* entries that the service will not take */
	bool read_only;

	/* The clears that this run has taken in, numbered from 1: their count, and the last of each extent.
	 */
	gint64 wipes, all_wiped_at;
	Sites *sites_wiped_at;

	Commit *flight; /* its entries' `ms` are as in `state` */
	bool flight_was_sent;
	char *writer;
	gint64 sequence;
	bool in_doubt; /* the store seemed to go back in time, which only a commit can confirm */
} Ledger;

/* An empty ledger. */
void ledger_init(Ledger *ledger);
void ledger_clear(Ledger *ledger);

/* Applies what a browser did to the working state. Returns whether that changed. */
bool ledger_record(Ledger *ledger, Change *change, gint64 now_ms);

/* The unsent changes, as Changes whose entries live until the ledger changes. */
GArray *ledger_unsent(const Ledger *ledger);
bool ledger_may_send(const Ledger *ledger, const Change *change);
size_t ledger_count_sendable(const Ledger *ledger);

/* Makes the unsent changes the flight. Returns false if there is nothing to send. */
bool ledger_begin_flight(Ledger *ledger);

/* Appends the flight's body, with its changes' ages as they are now. */
void ledger_write_flight(const Ledger *ledger, Buffer *out, const char *run_id, gint64 now_ms);

/* The service has answered the flight with this reply. Returns the number of its changes. */
size_t ledger_land_flight(Ledger *ledger, const Snapshot *reply, gint64 now_ms);

/* Takes out of the flight what is outside the run's sites. */
void ledger_narrow_flight(Ledger *ledger);

/* The service has refused the flight, so its changes are unsent again. */
void ledger_drop_flight(Ledger *ledger);

/* The flight was too large: gives up the larger half of it, or of `host`'s part if that is not NULL.
 * Returns false if there is nothing to give up. */
bool ledger_set_aside(Ledger *ledger, const char *host, State *notes);

/* The clears in a snapshot that the ledger has not seen. Sets `sites` to NULL if everything was cleared. */
bool ledger_find_clears(const Ledger *ledger, const Snapshot *snapshot, Sites **sites);

/* Whether the store is known to have been cleared, at some time, of this domain or origin. */
bool ledger_was_cleared(const Ledger *ledger, const char *scope);

/* Forgets these sites (NULL for all), unsent changes included. */
void ledger_wipe(Ledger *ledger, Sites *sites);

/* Whether a wipe after the first `wipes` has covered a domain or origin. */
bool ledger_wiped_since(const Ledger *ledger, gint64 wipes, Scope scope);

/* Moves to a snapshot, keeping the unsent changes that it does not defeat. There must be no flight.
 * With `restored`, what the store has lost becomes unsent changes too. Takes the snapshot's contents. */
void ledger_take_snapshot(Ledger *ledger, Snapshot *snapshot, bool restored, gint64 now_ms);

/* Adds an age for each entry that has a time, and the other way round. */
void ages_from_times(State *ages, const State *entries, gint64 now_ms);
void times_from_ages(State *entries, const State *ages, gint64 now_ms);
