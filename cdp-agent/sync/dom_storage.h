/* Reading and writing one origin's localStorage or sessionStorage through a page that has a frame of that
 * origin. No script runs. Every command names the first-party storage key, so a cross-site frame's is never
 * reached. */
#pragma once

#include "cdp-agent/cdp/targets.h"
#include "cdp-agent/sync/browser.h"

bool dom_storage_read(Cdp *cdp, const char *session, Area area, State *into, GError **error);

/* The same for a page that is not ours, and so may be frozen. */
bool dom_storage_ask(Targets *targets, const char *session, Area area, gint64 patience_ms, State *into);

/* Does not wait. The browser reports no failure, not even of the quota: read back. */
void dom_storage_write(Cdp *cdp, const char *session, Area area, const State *removals, const State *puts);
