#include "cdp-agent/mcp/rpc.h"

#include "cdp-agent/hub/door.h"

static void send_message(json_object *message)
{
	json_object_object_add(message, "jsonrpc", jsonc_string("2.0"));
	line_write(&(Line){ .fd = STDOUT_FILENO }, jsonc_span(message));
	json_object_put(message);
}

void rpc_reply(Span id, json_object *result)
{
	send_message(jsonc_object("id", jsonc_raw(id), "result", result, NULL));
}

void rpc_fail(Span id, int code, const char *message, json_object *data)
{
	send_message(jsonc_object("id", jsonc_raw(id.data ? id : span_of("null")), "error",
	                          jsonc_object("code", json_object_new_int(code), "message",
	                                       jsonc_string(message), "data", data, NULL),
	                          NULL));
}

void rpc_ask(Span id, const char *method, json_object *params)
{
	send_message(
		jsonc_object("id", jsonc_raw(id), "method", jsonc_string(method), "params", params, NULL));
}
