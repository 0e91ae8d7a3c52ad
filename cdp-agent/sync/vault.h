/* One context's localStorage, reached through a hidden page that moves from origin to origin. */
#pragma once

#include "cdp-agent/cdp/targets.h"
#include "cdp-agent/sync/browser.h"

typedef struct Vault Vault;

/* Opens its page at first need. */
Vault *vault_new(Cdp *cdp, Targets *targets, const char *context);
void vault_free(Vault *vault);

/* As in browser.h. `witness` is the session of a responsive page that has the origin open, or NULL. */
bool vault_read(Vault *vault, Area area, const char *witness, const State *expected, State *into,
                GError **error);
bool vault_write(Vault *vault, Area area, const State *removals, const State *puts, State *into,
                 GError **error);
