#include "cdp-agent/cdp/script.h"

#include "common/embedded.h"

extern const Embedded agent_scripts[];

const char *script_text(const char *name)
{
	const Embedded *script = agent_scripts;

	while (!g_str_equal(script->name, name))
		script++;
	return script->text;
}

/* What was thrown is not told, as it may quote a value. */
static Span outcome_of(const CdpCall *call, const char *member, const char *name, GError **error)
{
	Span outcome = call && !cdp_result(call, "exceptionDetails").data
	                       ? json_get(cdp_result(call, "result"), member)
	                       : SPAN_NONE;

	if (call && json_type_of(outcome) != JSON_STRING) {
		g_set_error(error, CDP_ERROR, CDP_ERROR_REFUSED, "%s failed in the page", name);
		return SPAN_NONE;
	}
	return outcome;
}

char *script_load(Cdp *cdp, const char *session, const char *name, GError **error)
{
	g_autoptr(CdpCall) call =
		cdp_call(cdp, session, "Runtime.evaluate",
	                 jsonc_object("expression", jsonc_string(script_text(name)), NULL), error);

	return json_dup(outcome_of(call, "objectId", name, error));
}

bool script_call(Cdp *cdp, const char *session, const char *object, const char *name, Span argument,
                 Buffer *result, GError **error)
{
	g_autoptr(CdpCall) call =
		cdp_call(cdp, session, "Runtime.callFunctionOn",
	                 jsonc_object("objectId", jsonc_string(object), "functionDeclaration",
	                              jsonc_string(script_text(name)), "arguments",
	                              jsonc_array_of(jsonc_object("value", jsonc_text(argument), NULL)),
	                              "awaitPromise", json_object_new_boolean(true), "returnByValue",
	                              json_object_new_boolean(true), NULL),
	                 error);
	Span text = outcome_of(call, "value", name, error);

	if (text.data)
		json_decode(result, text);
	return text.data != NULL;
}
