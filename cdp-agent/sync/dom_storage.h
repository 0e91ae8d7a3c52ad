/* Reading and writing one origin's localStorage through a page that has a frame of that origin.
 * No script runs. Every command names the first-party storage key, so a cross-site frame's is never reached.
 */
#pragma once

#include "cdp-agent/cdp/cdp.h"
#include "cdp-agent/sync/browser.h"

#define DOM_STORAGE_READ "DOMStorage.getDOMStorageItems"

/* For sending DOM_STORAGE_READ oneself, and for taking its reply. */
json_object *dom_storage_read_params(Area area);
bool dom_storage_take(const CdpCall *call, Area area, State *into, GError **error);

bool dom_storage_read(Cdp *cdp, const char *session, Area area, State *into, GError **error);

/* Does not wait. The browser reports no failure, not even of the quota: read back. */
void dom_storage_write(Cdp *cdp, const char *session, Area area, const State *removals, const State *puts);
