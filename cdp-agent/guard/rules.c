#include "cdp-agent/guard/rules.h"

#include "lib/shape.h"

const char *const deed_names[] = { "submit", "download", "upload", NULL };
const char *const approval_names[] = { "deny", "ask", "allow", NULL };

void rules_clear(Rules *rules)
{
	g_strfreev(rules->hosts);
	g_free(rules->proxy);
	g_strfreev(rules->denied);
	g_strfreev(rules->secrets);
}

json_object *rules_write_for_sessions(const Rules *rules)
{
	json_object *json = jsonc_object("hosts", jsonc_strings((const char *const *)rules->hosts), "proxy",
	                                 jsonc_string(rules->proxy), NULL);

	for (Deed deed = 0; deed < DEED_COUNT; deed++)
		json_object_object_add(json, deed_names[deed],
		                       jsonc_string(approval_names[rules->approvals[deed]]));
	return json;
}

json_object *rules_write(const Rules *rules)
{
	json_object *json = rules_write_for_sessions(rules);

	json_object_object_add(json, "denied", jsonc_strings((const char *const *)rules->denied));
	json_object_object_add(json, "secrets", jsonc_strings((const char *const *)rules->secrets));
	return json;
}

static bool read_texts(Reader *reader, void *target, GError **error)
{
	g_autoptr(GStrvBuilder) texts = g_strv_builder_new();

	JSON_FOR_EACH(item, reader_take(reader)) {
		g_autofree char *text = json_dup(item);

		if (!text)
			return shape_expected(error, "a list of strings");
		g_strv_builder_add(texts, text);
	}
	g_strfreev(*(GStrv *)target);
	*(GStrv *)target = g_strv_builder_end(texts);
	return true;
}

static bool read_approval(Reader *reader, void *target, GError **error)
{
	Span name = reader_take(reader);
	Approval *approval = target;

	*approval = APPROVAL_ALLOW;
	while (*approval > APPROVAL_DENY && !json_is(name, approval_names[*approval]))
		(*approval)--;
	return true;
}

bool rules_read(Reader *reader, void *rules, GError **error)
{
	static const Field fields[] = {
		{ "hosts", read_texts, offsetof(Rules, hosts), false },
		{ "proxy", shape_label, offsetof(Rules, proxy), false },
		{ "submit", read_approval, offsetof(Rules, approvals[DEED_SUBMIT]), true },
		{ "download", read_approval, offsetof(Rules, approvals[DEED_DOWNLOAD]), true },
		{ "upload", read_approval, offsetof(Rules, approvals[DEED_UPLOAD]), true },
		{ "denied", read_texts, offsetof(Rules, denied), false },
		{ "secrets", read_texts, offsetof(Rules, secrets), false },
		{ 0 },
	};

	return shape_read(reader, fields, UNKNOWN_REFUSED, rules, error);
}
