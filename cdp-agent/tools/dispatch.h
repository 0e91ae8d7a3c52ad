/* Takes a tool call through the guards to its handler. */
#pragma once

#include "cdp-agent/tools/tool.h"

/* Does not wait. Page calls of one session run in the order in which they are accepted, and each must then be
 * run. */
ToolCall *dispatch_accept(Caller *caller, const Tool *tool, Span arguments);

/* Gives MCP's result, whatever comes of the call. */
json_object *dispatch_run(ToolCall *call);

void dispatch_free(ToolCall *call);
