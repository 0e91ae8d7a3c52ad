#include "cdp-agent/tools/tool.h"

#include "cdp-agent/guard/holder.h"

static const Param session_param = { .name = "session", .type = PARAM_TEXT };

static const struct {
	const char *schema, *words;
	JsonType json;
} types[] = {
	[PARAM_TEXT] = { "string", "a string", JSON_STRING },
	[PARAM_NUMBER] = { "number", "a number", JSON_NUMBER },
	[PARAM_COUNT] = { "integer", "a whole number, 0 or more", JSON_NUMBER },
	[PARAM_FLAG] = { "boolean", "true or false", JSON_BOOLEAN },
	[PARAM_TEXTS] = { "array", "a list of strings", JSON_ARRAY },
};

const Tool *tool_named(Span json_string)
{
	for (const Tool *tool = tools; tool->name; tool++)
		if (json_is(json_string, tool->name))
			return tool;
	return NULL;
}

static json_object *describe_param(const Param *param)
{
	g_auto(GStrv) words = param->choices ? g_strsplit(param->choices, " ", -1) : NULL;

	return jsonc_object("type", jsonc_string(types[param->type].schema), "items",
	                    param->type == PARAM_TEXTS ? jsonc_object("type", jsonc_string("string"), NULL)
	                                               : NULL,
	                    "enum", jsonc_strings((const char *const *)words), "description",
	                    jsonc_string(param->help), NULL);
}

static json_object *describe_tool(const Tool *tool)
{
	json_object *properties = json_object_new_object(), *required = NULL;

	for (const Param *param = tool->params; param->name; param++) {
		json_object_object_add(properties, param->name, describe_param(param));
		if (param->required)
			json_object_array_add(required ? required : (required = json_object_new_array()),
			                      jsonc_string(param->name));
	}
	json_object_object_add(properties, session_param.name, describe_param(&session_param));
	return jsonc_object(
		"name", jsonc_string(tool->name), "description", jsonc_string(tool->help), "inputSchema",
		jsonc_object("type", jsonc_string("object"), "properties", properties, "required", required,
	                     NULL),
		"annotations", jsonc_object("readOnlyHint", json_object_new_boolean(tool->read_only), NULL),
		NULL);
}

json_object *tools_describe(void)
{
	json_object *list = json_object_new_array();

	for (const Tool *tool = tools; tool->name; tool++)
		json_object_array_add(list, describe_tool(tool));
	return list;
}

static bool is_text(Span value)
{
	g_autofree char *text = json_dup(value);

	return text != NULL;
}

static bool check_value(const Param *param, Span value, GError **error)
{
	bool fits = json_type_of(value) == types[param->type].json &&
	            (param->type != PARAM_COUNT || json_count(value, &(gint64){ 0 })) &&
	            (param->type != PARAM_NUMBER || ABS(json_number(value, 0)) < G_MAXINT32);

	JSON_FOR_EACH(item, value)
		fits &= is_text(item);
	if (!fits)
		return task_fail(error, "`%s` must be %s.", param->name, types[param->type].words);
	if (param->type == PARAM_TEXT && !is_text(value))
		return task_fail(error, "`%s` must not hold a NUL or half of a surrogate pair.", param->name);

	g_auto(GStrv) choices = param->choices ? g_strsplit(param->choices, " ", -1) : NULL;
	g_autofree char *text = choices ? json_dup(value) : NULL;

	return !choices || g_strv_contains((const char *const *)choices, text) ||
	       task_fail(error, "`%s` must be one of: %s.", param->name, param->choices);
}

static bool refuse_argument(const Tool *tool, const char *name, GError **error)
{
	g_autoptr(GString) known = g_string_new(NULL);

	for (const Param *param = tool->params; param->name; param++)
		g_string_append_printf(known, "%s, ", param->name);
	return task_fail(error, "%s has no argument `%s`. It takes: %s%s.%s", tool->name, name, known->str,
	                 session_param.name,
	                 g_str_equal(tool->name, "browser_click") ? " For a ref, use browser_click_ref."
	                                                          : "");
}

static bool check_member(const Tool *tool, Span name, Span value, GError **error)
{
	const Param *param = tool->params;

	while (param->name && !json_is(name, param->name))
		param++;
	if (!param->name && json_is(name, session_param.name))
		param = &session_param;

	g_autofree char *quoted = param->name ? NULL : page_quote(name, 60);

	if (quoted)
		return refuse_argument(tool, quoted, error);
	return json_is_unset(value) || check_value(param, value, error);
}

bool tool_check_arguments(const Tool *tool, Span arguments, GError **error)
{
	Reader reader = reader_of(arguments);
	g_auto(GStrv) alternatives = tool->one_of ? g_strsplit(tool->one_of, " ", -1) : NULL;
	size_t given = 0;
	Span name;

	if (!reader_enter(&reader, JSON_OBJECT))
		return task_fail(error, "The arguments must be an object.");
	while (reader_next_member(&reader, &name))
		if (!check_member(tool, name, reader_take(&reader), error))
			return false;
	for (const Param *param = tool->params; param->name; param++)
		if (param->required && json_is_unset(json_get(arguments, param->name)))
			return task_fail(error, "%s needs `%s`.", tool->name, param->name);
	for (char **alternative = alternatives; alternative && *alternative; alternative++)
		given += !json_is_unset(json_get(arguments, *alternative));
	return !alternatives || given == 1 ||
	       task_fail(error, "%s needs exactly one of: %s.", tool->name, tool->one_of);
}

bool tool_check_holder(const ToolCall *call, GError **error)
{
	return holder_of(call->caller->conversation->registry, call->session) == HOLDER_AGENT ||
	       task_fail(error, TASK_TAKEN_OVER);
}

void tool_mask(const ToolCall *call, GString *text)
{
	mask_apply(caller_sentry(call->caller)->mask, call->caller->secrets, text);
}

void tool_catch_up(const ToolCall *call)
{
	call->caller->host->catch_up(call->caller->host, call->ticket);
}

Span arg_json(const ToolCall *call, const char *name)
{
	Span value = json_get(buffer_span(&call->arguments), name);

	return json_is_unset(value) ? SPAN_NONE : value;
}

const char *arg_text(ToolCall *call, const char *name)
{
	char *text = json_dup(arg_json(call, name));

	g_ptr_array_add(call->strings, text);
	return text;
}

double arg_number(const ToolCall *call, const char *name, double otherwise)
{
	return json_number(arg_json(call, name), otherwise);
}

bool arg_flag(const ToolCall *call, const char *name)
{
	return span_is(arg_json(call, name), "true");
}

Locator arg_locator(ToolCall *call)
{
	return (Locator){ arg_text(call, "selector"), arg_text(call, "ref") };
}
