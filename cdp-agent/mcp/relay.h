/* The tool calls that are with the hub, and the questions to the user that they raise. */
#pragma once

#include "cdp-agent/mcp/server.h"
#include "common/jsonc.h"

typedef struct {
	Line hub;
	JoinFunc join;
	void *data;
	GPtrArray *calls;
	gint64 last_number;
} Relay;

/* A request, and what its client can do. */
typedef struct {
	Span id, params;
	bool is_modern; /* of 2026-07-28, where a server asks by replying, and the client calls again */
	bool can_elicit;
} McpRequest;

Relay relay_of(JoinFunc join, void *data);
void relay_clear(Relay *relay);

void relay_call(Relay *relay, const McpRequest *request);
void relay_cancel(Relay *relay, Span id);

/* The client's reply to a request of ours. `result` is absent if that failed. */
void relay_take_reply(Relay *relay, Span id, Span result);

/* When the hub has something to read. */
void relay_hear_hub(Relay *relay);
