/* Everything that a run keeps: its ledger, its mirrors and its notes. The engine and the uplink share it,
 * and neither holds its lock while it waits for the browser or the service. */
#pragma once

#include "cdp-agent/sync/mirror.h"
#include "common/lock.h"

typedef struct Work Work;

struct Work {
	GMutex lock;
	Ledger ledger;
	GPtrArray *mirrors; /* only the engine changes them, so it may read them unlocked */
	State *notes;
	bool session_storage; /* once a step has been asked to carry it */
	bool unsaved;
	gint64 saved_ms; /* of the file that it was read from */

	gint64 (*now_ms)(void);
	bool (*store)(const Work *work, void *place, GError **error);
	void *place;
};

/* Empty, on the real clock. Give it a `store` before saving it. */
Work *work_new(void);
void work_free(Work *work);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Work, work_free)

/* The rest is called with the lock held. */

/* Made if it is not there. */
Mirror *work_mirror(Work *work, const char *context);

/* Adds notes to the run's, and to `also` unless that is NULL. */
void work_note(Work *work, const State *notes, State *also);

/* Does nothing unless something is unsaved. */
bool work_save(Work *work, GError **error);
