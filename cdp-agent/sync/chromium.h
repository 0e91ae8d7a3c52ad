/* The Browser of browser.h, for a Chromium over CDP. */
#pragma once

#include "cdp-agent/sync/tracker.h"

typedef struct Chromium Chromium;

/* Tries once. With an `alarm` it is tracked: it holds up each origin's first document, follows every context,
 * and also sounds the alarm when the connection ends. Without, only the default context is kept in step. */
Chromium *chromium_connect(GUri *address, TrackerAlarm alarm, void *data, GError **error);
void chromium_free(Chromium *chromium);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Chromium, chromium_free)

/* The same, for a browser that may still be starting. */
Chromium *chromium_await(GUri *address, Deadline deadline, TrackerAlarm alarm, void *data, GError **error);

bool chromium_is_open(Chromium *chromium);
Browser *chromium_browser(Chromium *chromium);

/* NULL unless it is tracked. */
Tracker *chromium_tracker(Chromium *chromium);
