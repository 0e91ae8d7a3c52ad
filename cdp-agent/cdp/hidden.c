#include "cdp-agent/cdp/hidden.h"

#define VISIT_TIMEOUT_MS 10000

struct Hidden {
	Cdp *cdp;
	char *target;
	char *session;
};

static void answer_with_stub(const CdpEvent *event, void *data)
{
	const Hidden *hidden = data;

	if (!json_is(event->method, "Fetch.requestPaused") || !json_is(event->session, hidden->session))
		return;

	json_object *type =
		jsonc_object("name", jsonc_string("Content-Type"), "value", jsonc_string("text/html"), NULL);

	cdp_post(hidden->cdp, hidden->session, "Fetch.fulfillRequest",
	         jsonc_object("requestId", jsonc_raw(json_get(event->params, "requestId")), "responseCode",
	                      json_object_new_int(200), "responseHeaders", jsonc_array_of(type), "body",
	                      jsonc_string(""), NULL));
}

static bool open_target(Hidden *hidden, const char *context, GError **error)
{
	g_autoptr(CdpCall) created = cdp_call(hidden->cdp, NULL, "Target.createTarget",
	                                      jsonc_object("url", jsonc_string("about:blank"), "hidden",
	                                                   json_object_new_boolean(true), "background",
	                                                   json_object_new_boolean(true), "browserContextId",
	                                                   context_param(context), NULL),
	                                      error);

	if (!created)
		return false;
	hidden->target = json_dup(cdp_result(created, "targetId"));

	g_autoptr(CdpCall) attached =
		cdp_call(hidden->cdp, NULL, "Target.attachToTarget", attach_params(hidden->target), error);

	if (!attached)
		return false;
	hidden->session = json_dup(cdp_result(attached, "sessionId"));
	return true;
}

Hidden *hidden_new(Cdp *cdp, const char *context, GError **error)
{
	g_autoptr(Hidden) hidden = g_new0(Hidden, 1);

	hidden->cdp = cdp;
	if (!open_target(hidden, context, error))
		return NULL;
	cdp_listen(cdp, answer_with_stub, hidden);

	/* The bypass holds only while Network is enabled. */
	cdp_post(cdp, hidden->session, "Network.enable", network_params());
	cdp_post(cdp, hidden->session, "Network.setBypassServiceWorker",
	         jsonc_object("bypass", json_object_new_boolean(true), NULL));
	return cdp_do(cdp, hidden->session, "Fetch.enable", NULL, error) ? g_steal_pointer(&hidden) : NULL;
}

void hidden_free(Hidden *hidden)
{
	if (hidden->target)
		cdp_do(hidden->cdp, NULL, "Target.closeTarget",
		       jsonc_object("targetId", jsonc_string(hidden->target), NULL), NULL);
	cdp_unlisten(hidden->cdp, hidden);
	g_free(hidden->target);
	g_free(hidden->session);
	g_free(hidden);
}

bool hidden_visit(Hidden *hidden, const char *origin, GError **error)
{
	g_autofree char *url = g_strconcat(origin, "/", NULL);
	g_autoptr(CdpCall) call = cdp_send(hidden->cdp, hidden->session, "Page.navigate",
	                                   jsonc_object("url", jsonc_string(url), NULL));

	if (!cdp_wait(call, deadline_in(VISIT_TIMEOUT_MS), error))
		return false;

	g_autofree char *failure = json_dup(cdp_result(call, "errorText"));

	if (failure)
		g_set_error(error, CDP_ERROR, CDP_ERROR_REFUSED, "the browser does not load the origin: %s",
		            failure);
	return !failure;
}

const char *hidden_session(const Hidden *hidden)
{
	return hidden->session;
}
