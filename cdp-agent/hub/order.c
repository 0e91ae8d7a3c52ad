#include "config.h"

#include "cdp-agent/hub/order.h"

#include "lib/shape.h"

/* Beyond the wait for the browser. A step may have to read a thousand origins. */
#define ANSWER_TIMEOUT_MS 120000

static const char *const names[ORDER_COUNT] = { "status", "heal", "export", "final" };

bool order_send(Line *line, const Order *order, Buffer *report, GError **error)
{
	g_autoptr(json_object) request = jsonc_object(
		"version", jsonc_string(PACKAGE_VERSION), "order", jsonc_string(names[order->type]),
		"wait_ms", json_object_new_int64(order->wait_ms), "cdp", jsonc_string(order->cdp), NULL);
	Deadline deadline = deadline_in(order->wait_ms + ANSWER_TIMEOUT_MS);
	Span reply = line_write(line, jsonc_span(request)) ? line_read(line, deadline) : SPAN_NONE;
	g_autofree char *message = json_dup(json_get(reply, "error")),
			*code = json_dup(json_get(reply, "code"));

	if (message)
		return problem_set(error, problem_from_code(code), "%s", message);
	if (!reply.data && deadline_passed(deadline))
		return problem_set(error, PROBLEM_INTERNAL, "'cdp-agent run' does not answer; restart it");
	if (reply.data)
		buffer_add(report, reply);
	return true;
}

static bool read_version(Reader *reader, void *unused, GError **error)
{
	return json_is(reader_take(reader), PACKAGE_VERSION) ||
	       shape_expected(error, "that of the running cdp-agent, " PACKAGE_VERSION "; restart it");
}

static bool read_type(Reader *reader, void *target, GError **error)
{
	Span name = reader_take(reader);
	OrderType *type = target;

	for (*type = 0; *type < ORDER_COUNT; (*type)++)
		if (json_is(name, names[*type]))
			return true;
	return shape_expected(error, "status, heal, export or final");
}

static bool read_text(Reader *reader, void *target, GError **error)
{
	g_free(*(char **)target);
	*(char **)target = json_dup(reader_take(reader));
	return true;
}

static bool read_order(Reader *reader, void *target, GError **error)
{
	static const Field fields[] = {
		{ "version", read_version, 0, true },
		{ "order", read_type, offsetof(Order, type), true },
		{ "wait_ms", shape_count, offsetof(Order, wait_ms), false },
		{ "cdp", read_text, offsetof(Order, cdp), false },
		{ 0 },
	};

	return shape_read(reader, fields, UNKNOWN_REFUSED, target, error);
}

bool order_parse(Span json, Order *order, GError **error)
{
	return reader_document(json, READER_MAX_DEPTH, read_order, order, error);
}

void order_answer(Line *line, json_object *report, const GError *error)
{
	g_autoptr(json_object) reply = report ? report
	                                      : jsonc_object("error", jsonc_string(error->message), "code",
	                                                     jsonc_string(problem_info(error)->code), NULL);

	line_write(line, jsonc_span(reply));
}
