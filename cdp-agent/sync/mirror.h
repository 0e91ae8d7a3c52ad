/* What a run knows of one browser context, and what follows from each read of it. No I/O and no clock. */
#pragma once

#include "cdp-agent/sync/browser.h"
#include "cdp-agent/sync/ledger.h"

/* What becomes of entries that a browser held before the run came to it. */
typedef enum {
	LEFTOVERS_KEEP, /* reported, and not uploaded */
	LEFTOVERS_ADOPT,
	LEFTOVERS_WIPE
} Leftovers;

typedef struct {
	char *context;
	Fingerprint fingerprint;
	bool is_fleeting; /* no later process will follow the context, so the files need no record of it */

	/* An area is met once it has been read in this browser. One that is due is still to be met, and
	 * whatever it holds then is a leftover. One that turns up otherwise holds what the task put there. */
	bool jar_met;
	State *met, *due; /* storage areas, as scopes */

	State *given;   /* the working entries that the browser was last in step with */
	State *seen;    /* what was last read from it */
	State *offered; /* what is being written to it, which it may hold without our knowing */
	State *aliases;

	bool reused;         /* it had leftovers, or may have */
	gint64 wipes_before; /* the ledger's wipes when the mirror was made */
	gint64 wipes;        /* and when it last caught up with them */
} Mirror;

Mirror *mirror_new(const char *context, const Ledger *ledger);
void mirror_free(Mirror *mirror);

/* Forgets whatever the browser may have lost. */
void mirror_follow(Mirror *mirror, const Fingerprint *fingerprint);

bool mirror_has_met(const Mirror *mirror, Area area);

/* Makes an area due, unless it has been met. */
void mirror_expect(Mirror *mirror, Area area);

/* The setting for one read, and what came of it. */
typedef struct {
	Ledger *ledger;
	Leftovers leftovers;
	bool watched; /* each navigation is seen before it loads */
	gint64 now_ms;
	State *notes;
	State *changed; /* gets what the sites set, with `ms` 1 if it is new, and the keys that they deleted
	                 */
} Intake;

/* Takes in a read of an area, and records in the ledger what the sites changed. Returns whether the mirror
 * changed. The ledger's wipes are caught up with when the jar is read, so that must come first. */
bool mirror_absorb(Mirror *mirror, Area area, State *fresh, const Intake *intake);

/* Adopts or wipes the leftovers that earlier reads only reported, and takes them out of `notes`. */
void mirror_decide_leftovers(Mirror *mirror, const Intake *intake, State *notes);

/* What to write to an area that has been met, to bring it in step. Keys in `held` are left as they are. */
void mirror_plan(Mirror *mirror, Area area, const State *working, const State *held, gint64 now_ms,
                 State *removals, State *puts);

/* Call before writing. If the write is cut short, the next read must not take these for the sites' changes.
 */
void mirror_offer(Mirror *mirror, const State *puts);

/* Takes in the read that followed that write. */
void mirror_settle(Mirror *mirror, Area area, const State *removals, const State *puts, State *back,
                   State *notes);
