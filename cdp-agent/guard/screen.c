#include "cdp-agent/guard/screen.h"

#include "cdp-agent/guard/address.h"
#include "cdp-agent/guard/approvals.h"
#include "cdp-agent/guard/fields.h"

static json_object *patterns_of(const Sentry *sentry)
{
	json_object *patterns = json_object_new_array();
	int ports[] = { sentry->host->address ? g_uri_get_port(sentry->host->address) : 0,
		        g_atomic_int_get(&sentry->host->panel_port) };

	if (sentry->hosts || sentry->warden.approvals[DEED_SUBMIT] != APPROVAL_ALLOW)
		json_object_array_add(patterns, jsonc_object("resourceType", jsonc_string("Document"), NULL));
	for (size_t i = 0; i < G_N_ELEMENTS(ports); i++) {
		g_autofree char *pattern = g_strdup_printf("*:%d/*", ports[i]);

		if (ports[i] > 0)
			json_object_array_add(patterns,
			                      jsonc_object("urlPattern", jsonc_string(pattern), NULL));
	}
	return patterns;
}

/* On a channel to the whole browser, which also sees a popup's first request. It is the session's own, so a
 * request may wait here for a person, and still have its origin's logins put in afterwards. */
bool screen_raise(Session *session, GError **error)
{
	g_autoptr(json_object) patterns = patterns_of(sentry_of(session->warden));

	if (!json_object_array_length(patterns))
		return true;

	g_autoptr(CdpCall) attached =
		cdp_call(session->cdp, NULL, "Target.attachToBrowserTarget", NULL, error);
	char *channel = attached ? json_dup(cdp_result(attached, "sessionId")) : NULL;

	g_mutex_lock(&session->lock);
	session->screen = channel;
	g_mutex_unlock(&session->lock);
	return channel && cdp_do(session->cdp, channel, "Fetch.enable",
	                         jsonc_object("patterns", json_object_get(patterns), NULL), error);
}

/* Takes the request's id. Of the ways to fail, only this one shows no error page. */
static void answer(Session *session, bool yes, void *data)
{
	g_autofree char *id = data;

	if (session->screen)
		cdp_post(session->cdp, session->screen, yes ? "Fetch.continueRequest" : "Fetch.failRequest",
		         jsonc_object("requestId", jsonc_string(id), "errorReason",
		                      yes ? NULL : jsonc_string("Aborted"), NULL));
}

static bool is_submission(const Page *page, Span params, const char *url)
{
	return json_is(json_get(params, "resourceType"), "Document") &&
	       !json_get(params, "redirectedRequestId").data &&
	       (!json_is(json_get(json_get(params, "request"), "method"), "GET") ||
	        (page && g_strcmp0(url, page->form_url) == 0));
}

void screen_see(Session *session, const CdpEvent *event)
{
	if (!session->screen || !json_is(event->session, session->screen))
		return;

	Span request = json_get(event->params, "request");
	g_autofree char *frame = json_dup(json_get(event->params, "frameId")),
			*url = json_dup(json_get(request, "url"));
	char *id = json_dup(json_get(event->params, "requestId"));
	const Page *page = session_page_of_frame(session, frame);
	bool is_new_tab = frame && g_hash_table_contains(session->expected, frame),
	     ours = url && (page || is_new_tab);
	g_autoptr(GError) error = NULL;

	if (ours && !address_check_host(sentry_of(session->warden), url, &error)) {
		if ((is_new_tab || g_strcmp0(frame, page->id) == 0) &&
		    json_is(json_get(event->params, "resourceType"), "Document"))
			session_refuse(session, "%s", error->message);
		answer(session, false, id);
	} else if (ours && session->warden->approvals[DEED_SUBMIT] != APPROVAL_ALLOW &&
	           is_submission(page, event->params, url) &&
	           !approvals_use_pass(session, DEED_SUBMIT, url)) {
		approvals_hold(session, (Plea){ DEED_SUBMIT, url, fields_of_request(request) }, answer, id);
	} else {
		answer(session, true, id);
	}
}
