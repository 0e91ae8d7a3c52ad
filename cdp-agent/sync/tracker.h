/* Watches a browser for a resident agent: which origins are in use, what its tabs do, and which documents
 * are waiting for their storage. */
#pragma once

#include "cdp-agent/cdp/targets.h"
#include "cdp-agent/sync/browser.h"

typedef struct Tracker Tracker;

/* Runs on the I/O thread, when a document starts to wait. */
typedef void (*TrackerAlarm)(void *data);

/* With `tabs`, a tab's documents also wait for the tab's own context; see tab_storage.h. */
Tracker *tracker_new(Cdp *cdp, bool tabs, TrackerAlarm alarm, void *data);

/* The TargetListener, whose data is the Tracker. */
void tracker_listen(const Target *target, TargetNews news, const CdpEvent *event, void *data);

/* Starts and stops holding documents up. Stop before the Targets are freed, and free the Tracker after them.
 */
bool tracker_start(Tracker *tracker, Targets *targets, GError **error);
void tracker_stop(Tracker *tracker);
void tracker_free(Tracker *tracker);

/* Calls `seed` for each document that waits, and lets it go on. After a success, that origin's documents
 * no longer wait in that context. */
typedef bool (*SeedFunc)(const char *context, const char *origin, void *data);
void tracker_serve(Tracker *tracker, SeedFunc seed, void *data);

/* Adds the areas that have been in use since they were last listed. */
void tracker_list_active(Tracker *tracker, const char *context, State *areas);

/* As `news` in browser.h. */
GPtrArray *tracker_take_news(Tracker *tracker, const char *context);

/* Forgets the contexts that are not named. */
void tracker_keep(Tracker *tracker, const char *const *contexts);
