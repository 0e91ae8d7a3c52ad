/* Being a work folder's resident agent. */
#pragma once

#include "cdp-agent/cli/settings.h"

/* Whether the settings name a service and someone to be there. */
bool run_has_service(const Settings *settings);

/* The hub that `mcp` starts: it opens the browser at first need, and ends soon after its last client.
 * Calls `on_ready` once it listens. */
bool run_hub(Settings *settings, void (*on_ready)(void *data), void *data, GError **error);
