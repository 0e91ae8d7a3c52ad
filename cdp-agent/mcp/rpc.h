/* JSON-RPC on standard output. An id is JSON; an absent one is written as null. Each takes its json_object
 * over. */
#pragma once

#include "common/jsonc.h"

enum {
	RPC_PARSE_ERROR = -32700,
	RPC_INVALID_REQUEST = -32600,
	RPC_NO_SUCH_METHOD = -32601,
	RPC_INVALID_PARAMS = -32602,
	RPC_UNSUPPORTED_VERSION = -32022
};

void rpc_reply(Span id, json_object *result);
void rpc_fail(Span id, int code, const char *message, json_object *data);

/* With no id it is a notification. */
void rpc_ask(Span id, const char *method, json_object *params);
