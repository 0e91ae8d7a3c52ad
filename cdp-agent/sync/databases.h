/* One origin's IndexedDB databases, each of which is one entry. databases.js describes their values. */
#pragma once

#include "cdp-agent/cdp/cdp.h"
#include "cdp-agent/sync/browser.h"

/* Whether the entry stands for a database that is over the limit, and so is not to be stored. */
bool database_is_too_large(const Entry *entry);

/* Whether the entry is a database with records that could not leave the browser. */
bool database_has_omissions(const Entry *entry);

/* These two work on the session of any page in the context. The first fails if it cannot tell. */
bool databases_are_absent(Cdp *cdp, const char *session, Area area);
bool databases_watch(Cdp *cdp, const char *session, Area area);

/* Writes and then reads, on a hidden page of the origin. `removals` and `puts` are NULL for a read alone. */
bool databases_sync(Cdp *cdp, const char *session, Area area, const State *removals, const State *puts,
                    gint64 max_bytes, State *into, GError **error);
