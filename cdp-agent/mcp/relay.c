#include "cdp-agent/mcp/relay.h"

#include "cdp-agent/guard/caller.h"
#include "cdp-agent/mcp/rpc.h"
#include "cdp-agent/tools/tool.h"

#include <sodium.h>

#define QUESTION "confirm"
#define TICKET_BYTES 16

typedef struct {
	gint64 number; /* the hub's name for it */
	char *id;      /* the client's, as JSON; NULL while no request is waiting for the result */
	char *ticket;  /* of its open question, as a JSON string that cannot be guessed; or NULL */
	bool is_modern, can_elicit;
	gint64 card;  /* the hub's name for that question */
	char *result; /* that came before the client was back with its answer; or NULL */
} Pending;

static void pending_free(void *data)
{
	g_free(((Pending *)data)->id);
	g_free(((Pending *)data)->ticket);
	g_free(((Pending *)data)->result);
	g_free(data);
}

Relay relay_of(JoinFunc join, void *data)
{
	return (Relay){ .hub = LINE_NONE,
		        .join = join,
		        .data = data,
		        .calls = g_ptr_array_new_with_free_func(pending_free) };
}

void relay_clear(Relay *relay)
{
	line_clear(&relay->hub);
	g_ptr_array_unref(relay->calls);
}

/* By one of its members that hold JSON. */
static Pending *find(const Relay *relay, size_t member, Span value)
{
	for (guint i = 0; value.data && i < relay->calls->len; i++) {
		const char *json = G_STRUCT_MEMBER(char *, relay->calls->pdata[i], member);

		if (json && json_equal(span_of(json), value))
			return relay->calls->pdata[i];
	}
	return NULL;
}

static void tell_hub(Relay *relay, const Pending *pending, json_object *members)
{
	json_object_object_add(members, "id", json_object_new_int64(pending->number));
	line_write(&relay->hub, jsonc_span(members));
	json_object_put(members);
}

static void withdraw_question(Pending *pending)
{
	if (pending->ticket && !pending->is_modern)
		rpc_ask(SPAN_NONE, "notifications/cancelled",
		        jsonc_object("requestId", jsonc_raw(span_of(pending->ticket)), NULL));
	g_clear_pointer(&pending->ticket, g_free);
}

/* `result` is MCP's, as JSON. */
static void finish(Relay *relay, Pending *pending, Span result)
{
	/* The user has answered in the panel. A client that was not told what came of it would try again. */
	if (pending->is_modern && pending->ticket && !pending->id && !pending->result) {
		pending->result = g_strndup(result.data, result.len);
		return;
	}
	withdraw_question(pending);
	if (pending->id)
		rpc_reply(span_of(pending->id),
		          jsonc_object("content", jsonc_raw(json_get(result, "content")), "isError",
		                       jsonc_raw(json_get(result, "isError")), "resultType",
		                       pending->is_modern ? jsonc_string("complete") : NULL, NULL));
	g_ptr_array_remove(relay->calls, pending);
}

static void fail(Relay *relay, Pending *pending, const char *message)
{
	g_autoptr(json_object) result =
		jsonc_object("content",
	                     jsonc_array_of(jsonc_object("type", jsonc_string("text"), "text",
	                                                 jsonc_string(message), NULL)),
	                     "isError", json_object_new_boolean(true), NULL);

	finish(relay, pending, jsonc_span(result));
}

static void tell_answer(Relay *relay, const Pending *pending, gint64 card, Answer given)
{
	tell_hub(relay, pending,
	         jsonc_object("card", json_object_new_int64(card), "answer", json_object_new_int(given),
	                      NULL));
}

static void answer(Relay *relay, Pending *pending, Answer given)
{
	g_clear_pointer(&pending->ticket, g_free);
	if (pending->result)
		finish(relay, pending, span_of(pending->result));
	else
		tell_answer(relay, pending, pending->card, given);
}

static Answer answer_in(Span result)
{
	return json_is(json_get(result, "action"), "accept") ? ANSWER_YES : ANSWER_NO;
}

static void ask(Relay *relay, Pending *pending, Span question)
{
	gint64 card = (gint64)json_number(json_get(question, "card"), 0);
	guchar secret[TICKET_BYTES];
	char hex[TICKET_BYTES * 2 + 1];

	if (!pending->can_elicit || !pending->id) {
		tell_answer(relay, pending, card, ANSWER_NO_ONE);
		return;
	}
	withdraw_question(pending);
	pending->card = card;
	randombytes_buf(secret, sizeof secret);
	pending->ticket = g_strdup_printf("\"%s\"", sodium_bin2hex(hex, sizeof hex, secret, sizeof secret));

	json_object *form = jsonc_object(
		"message", jsonc_raw(json_get(question, "text")), "requestedSchema",
		jsonc_object("type", jsonc_string("object"), "properties", json_object_new_object(), NULL),
		NULL);

	if (!pending->is_modern) {
		rpc_ask(span_of(pending->ticket), "elicitation/create", form);
		return;
	}
	rpc_reply(span_of(pending->id),
	          jsonc_object("resultType", jsonc_string("input_required"), "inputRequests",
	                       jsonc_object(QUESTION,
	                                    jsonc_object("method", jsonc_string("elicitation/create"),
	                                                 "params", form, NULL),
	                                    NULL),
	                       "requestState", jsonc_raw(span_of(pending->ticket)), NULL));
	g_clear_pointer(&pending->id, g_free);
}

/* The call that waited goes on as it was first made, whatever the repeat's arguments are. A ticket serves
 * once. */
static void resume(Relay *relay, const McpRequest *request, Span ticket)
{
	Pending *pending = find(relay, offsetof(Pending, ticket), ticket);

	if (!pending || pending->id) {
		rpc_fail(request->id, RPC_INVALID_PARAMS,
		         "That requestState is unknown or has been used. Call again without it.", NULL);
		return;
	}
	pending->id = g_strndup(request->id.data, request->id.len);
	answer(relay, pending, answer_in(json_get(json_get(request->params, "inputResponses"), QUESTION)));
}

/* A client that never came back with an answer must not keep the next call waiting for it. */
static void drop_open_questions(Relay *relay)
{
	for (guint i = relay->calls->len; i-- > 0;) {
		Pending *pending = relay->calls->pdata[i];

		if (pending->ticket && !pending->id)
			answer(relay, pending, ANSWER_NO);
	}
}

void relay_call(Relay *relay, const McpRequest *request)
{
	Span name = json_get(request->params, "name"), ticket = json_get(request->params, "requestState");
	g_autoptr(GError) error = NULL;

	if (!tool_named(name)) {
		rpc_fail(request->id, RPC_INVALID_PARAMS, "There is no such tool.", NULL);
		return;
	}
	if (ticket.data) {
		resume(relay, request, ticket);
		return;
	}
	drop_open_questions(relay);

	Pending *pending = g_new(Pending, 1);

	*pending = (Pending){ ++relay->last_number,
		              g_strndup(request->id.data, request->id.len),
		              NULL,
		              request->is_modern,
		              request->can_elicit,
		              0,
		              NULL };
	g_ptr_array_add(relay->calls, pending);
	if (relay->hub.fd >= 0 || relay->join(&relay->hub, relay->data, &error)) {
		tell_hub(relay, pending,
		         jsonc_object("tool", jsonc_raw(name), "arguments",
		                      jsonc_raw(json_get(request->params, "arguments")), NULL));
		return;
	}
	line_clear(&relay->hub);
	fail(relay, pending, error->message);
}

void relay_cancel(Relay *relay, Span id)
{
	Pending *pending = find(relay, offsetof(Pending, id), id);

	if (!pending)
		return;
	g_clear_pointer(&pending->id, g_free);
	tell_hub(relay, pending, jsonc_object("cancel", json_object_new_boolean(true), NULL));
}

void relay_take_reply(Relay *relay, Span id, Span result)
{
	Pending *pending = find(relay, offsetof(Pending, ticket), id);

	if (pending && !pending->is_modern)
		answer(relay, pending, result.data ? answer_in(result) : ANSWER_NO_ONE);
}

static void take_from_hub(Relay *relay, Span message)
{
	gint64 number = (gint64)json_number(json_get(message, "id"), 0);

	for (guint i = 0; i < relay->calls->len; i++) {
		Pending *pending = relay->calls->pdata[i];
		Span result = pending->number == number ? json_get(message, "result") : SPAN_NONE;

		if (result.data)
			finish(relay, pending, result);
		else if (pending->number == number)
			ask(relay, pending, json_get(message, "ask"));
	}
}

void relay_hear_hub(Relay *relay)
{
	for (Span message; (message = line_read(&relay->hub, 0)).data;)
		take_from_hub(relay, message);
	if (!relay->hub.ended)
		return;
	line_clear(&relay->hub);
	while (relay->calls->len)
		fail(relay, relay->calls->pdata[0],
		     "The browser's hub ended during the call, and the sessions with it. Call again to start "
		     "anew.");
}
