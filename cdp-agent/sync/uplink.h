/* Keeps a run's ledger and the service in step. For one thread; it saves the work wherever a crash
 * could otherwise lose or repeat a change. */
#pragma once

#include "cdp-agent/sync/work.h"

/* What the uplink needs of the service. client.h provides it over HTTP.
 * A refusal is the PROBLEM that the service named. */
typedef struct Service Service;

struct Service {
	/* Leaves `*snapshot` NULL if `etag`, which may be NULL, is current. */
	bool (*snapshot)(Service *service, const char *etag, Snapshot **snapshot, GError **error);

	/* Gives the minimal reply. With PROBLEM_HOST_TOO_LARGE it sets `*host`. */
	Snapshot *(*commit)(Service *service, Span body, char **host, GError **error);

	const char *run_id; /* or NULL */
};

/* What was sent. Zero it first. */
typedef struct {
	size_t changes;
	gint64 version; /* of the last reply, or 0 */
	State *notes;   /* may be NULL */
} Receipt;

/* Sends the commit that is in flight, and then the unsent changes. If that fails, the work still holds them.
 * PROBLEM_CLEARED means that they are void, which the next pull will see to. */
bool uplink_push(Work *work, Service *service, Receipt *receipt, GError **error);

/* Merges the store's changes into the working state, and sets `*news` if there were any.
 * A commit in flight goes first, but no new one is made. */
bool uplink_pull(Work *work, Service *service, bool *news, GError **error);

/* Both. */
bool uplink_exchange(Work *work, Service *service, bool *news, GError **error);
