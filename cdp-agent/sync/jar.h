/* Reading and writing a context's cookies over CDP. */
#pragma once

#include "cdp-agent/cdp/cdp.h"
#include "lib/state.h"

bool jar_read(Cdp *cdp, const char *context, State *into, GError **error);

/* A cookie that the browser refuses is left out, and stops no other. Removals must be as they were read. */
bool jar_write(Cdp *cdp, const char *context, const State *removals, const State *puts, GError **error);
