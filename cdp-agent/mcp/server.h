/* MCP over standard input and output, in revision 2026-07-28 and those before it. Tool calls are relayed to a
 * hub. */
#pragma once

#include "cdp-agent/hub/door.h"

/* Connects `hub` to a resident agent that has taken the client's order. It is called at the first tool call,
 * since a client may start a server only to see what it is, and again whenever the hub is lost. */
typedef bool (*JoinFunc)(Line *hub, void *data, GError **error);

/* Takes over `hub`, which has joined already or is LINE_NONE. Returns at the end of standard input. */
void mcp_serve(JoinFunc join, void *data, Line hub);
