#include "config.h"

#include "cdp-agent/hub/order.h"

#include "lib/shape.h"

/* Beyond the wait for the browser. A step may have to read a thousand origins. */
#define ANSWER_TIMEOUT_MS 120000

static const char *const names[ORDER_COUNT] = { "status", "take over", "hand back", "heal",
	                                        "export", "final",     "join" };

static json_object *write_terms(const Terms *terms)
{
	json_object *json = jsonc_object(
		"service", json_object_new_boolean(terms->wants_service), "workspace",
		jsonc_string(terms->workspace), "conversation", jsonc_string(terms->conversation), "consent",
		jsonc_string(terms->consent), "timeout_ms", json_object_new_int64(terms->timeout_ms),
		"idle_ms", json_object_new_int64(terms->idle_ms), "rules", rules_write(&terms->rules), NULL);

	for (OwnerPart part = 0; part < OWNER_PARTS; part++)
		json_object_object_add(json, owner_parts[part].member,
		                       jsonc_string(terms->owner.names[part]));
	return json;
}

static json_object *write_panel(const PanelTerms *panel)
{
	return jsonc_object("listen", jsonc_string(panel->listen), "origins",
	                    jsonc_strings((const char *const *)panel->origins), NULL);
}

bool order_send(Line *line, const Order *order, Buffer *report, GError **error)
{
	g_autoptr(json_object) request = jsonc_object(
		"version", jsonc_string(PACKAGE_VERSION), "order", jsonc_string(names[order->type]),
		"wait_ms", json_object_new_int64(order->wait_ms), "cdp", jsonc_string(order->cdp), "terms",
		order->type == ORDER_JOIN ? write_terms(&order->terms) : NULL, "panel",
		order->panel.wanted ? write_panel(&order->panel) : NULL, "tell_token",
		json_object_new_boolean(order->tell_token), NULL);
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
	return shape_expected(error, "one that this cdp-agent knows");
}

static bool read_text(Reader *reader, void *target, GError **error)
{
	g_free(*(char **)target);
	*(char **)target = json_dup(reader_take(reader));
	return true;
}

static bool read_terms(Reader *reader, void *target, GError **error)
{
	static const Field fields[] = {
		OWNER_FIELDS(offsetof(Terms, owner)),
		{ "service", shape_boolean, offsetof(Terms, wants_service), true },
		{ "workspace", read_text, offsetof(Terms, workspace), true },
		{ "conversation", shape_label, offsetof(Terms, conversation), false },
		{ "consent", shape_label, offsetof(Terms, consent), false },
		{ "timeout_ms", shape_count, offsetof(Terms, timeout_ms), true },
		{ "idle_ms", shape_count, offsetof(Terms, idle_ms), true },
		{ "rules", rules_read, offsetof(Terms, rules), true },
		{ 0 },
	};

	return shape_read(reader, fields, UNKNOWN_REFUSED, target, error);
}

static bool read_origin(Reader *reader, void *builder, GError **error)
{
	g_autofree char *origin = NULL;

	if (!shape_label(reader, &origin, error))
		return false;
	g_strv_builder_add(builder, origin);
	return true;
}

static bool read_origins(Reader *reader, void *target, GError **error)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	bool is_read = shape_read_array(reader, read_origin, builder, error);

	g_strfreev(*(char ***)target);
	*(char ***)target = g_strv_builder_end(builder);
	return is_read;
}

static bool read_panel(Reader *reader, void *target, GError **error)
{
	static const Field fields[] = {
		{ "listen", read_text, offsetof(PanelTerms, listen), false },
		{ "origins", read_origins, offsetof(PanelTerms, origins), false },
		{ 0 },
	};

	((PanelTerms *)target)->wanted = true;
	return shape_read(reader, fields, UNKNOWN_REFUSED, target, error);
}

static bool read_order(Reader *reader, void *target, GError **error)
{
	static const Field fields[] = {
		{ "version", read_version, 0, true },
		{ "order", read_type, offsetof(Order, type), true },
		{ "wait_ms", shape_count, offsetof(Order, wait_ms), false },
		{ "cdp", read_text, offsetof(Order, cdp), false },
		{ "terms", read_terms, offsetof(Order, terms), false },
		{ "panel", read_panel, offsetof(Order, panel), false },
		{ "tell_token", shape_boolean, offsetof(Order, tell_token), false },
		{ 0 },
	};

	return shape_read(reader, fields, UNKNOWN_REFUSED, target, error);
}

bool order_parse(Span json, Order *order, GError **error)
{
	return reader_document(json, READER_MAX_DEPTH, read_order, order, error);
}

void order_clear(Order *order)
{
	owner_clear(&order->terms.owner);
	g_free(order->terms.workspace);
	g_free(order->terms.conversation);
	g_free(order->terms.consent);
	rules_clear(&order->terms.rules);
	g_free(order->cdp);
	g_free(order->panel.listen);
	g_strfreev(order->panel.origins);
}

void order_answer(Line *line, json_object *report, const GError *error)
{
	g_autoptr(json_object) reply = report ? report
	                                      : jsonc_object("error", jsonc_string(error->message), "code",
	                                                     jsonc_string(problem_info(error)->code), NULL);

	line_write(line, jsonc_span(reply));
}
