/* The Browser of browser.h, for a Chromium over CDP. */
#pragma once

#include "cdp-agent/sync/tracker.h"

typedef struct Chromium Chromium;

/* What is carried beside cookies and localStorage. */
typedef struct {
	gint64 database_max_bytes; /* 0 for no IndexedDB */
	bool session_storage;
} Carriage;

typedef struct {
	Carriage carriage;

	/* With an alarm the browser is tracked: each origin's first document is held up, every context is
	 * followed, and the alarm also sounds when the connection ends. Without, only the default context is
	 * kept in step. */
	TrackerAlarm alarm;
	bool (*follows)(const char *context, void *data); /* NULL to follow all */
	void *data;
} ChromiumOptions;

/* Tries once. */
Chromium *chromium_connect(GUri *address, ChromiumOptions options, GError **error);

/* The same on a connection, which it takes over. */
Chromium *chromium_new(Cdp *cdp, ChromiumOptions options, GError **error);
void chromium_free(Chromium *chromium);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Chromium, chromium_free)

/* The same, for a browser that may still be starting. */
Chromium *chromium_await(GUri *address, Deadline deadline, ChromiumOptions options, GError **error);

bool chromium_is_open(Chromium *chromium);
Cdp *chromium_cdp(Chromium *chromium);
Browser *chromium_browser(Chromium *chromium);

/* NULL unless it is tracked. */
Tracker *chromium_tracker(Chromium *chromium);
