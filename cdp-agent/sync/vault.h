/* One context's localStorage and IndexedDB, reached through hidden pages that move from origin to origin. */
#pragma once

#include "cdp-agent/cdp/targets.h"
#include "cdp-agent/sync/browser.h"

typedef struct Vault Vault;

/* Opens its pages as it needs them. Each costs the browser a process, and saves a visit to its origin. */
Vault *vault_new(Cdp *cdp, Targets *targets, const char *context, unsigned max_pages);
void vault_free(Vault *vault);

/* localStorage, as in browser.h. `witness` is the session of a responsive page that has the origin open, or
 * NULL. */
bool vault_read(Vault *vault, Area area, const char *witness, const State *expected, State *into,
                GError **error);
bool vault_write(Vault *vault, Area area, const State *removals, const State *puts, State *into,
                 GError **error);

/* IndexedDB. The browser tells of each change in an area that is watched, until the page that asked is lost.
 */
void vault_watch(Vault *vault, Area area);
bool vault_watches(const Vault *vault, Area area);

/* As in databases.h. The first needs no visit to the origin. */
bool vault_lacks_databases(Vault *vault, Area area, const char *witness);
bool vault_sync_databases(Vault *vault, Area area, const State *removals, const State *puts, gint64 max_bytes,
                          State *into, GError **error);
