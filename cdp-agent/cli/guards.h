/* The guards of `mcp`, from its command line and its environment. */
#pragma once

#include "cdp-agent/cli/settings.h"
#include "cdp-agent/guard/rules.h"

/* Clear the rules afterwards, even after a failure. */
bool guards_read(const Settings *settings, Rules *rules, GError **error);

/* Whether they hold a browser's traffic to certain ways. */
bool guards_confine(const Settings *settings);
