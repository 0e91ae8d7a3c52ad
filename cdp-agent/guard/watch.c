#include "cdp-agent/guard/watch.h"

#include "cdp-agent/cdp/script.h"
#include "cdp-agent/guard/address.h"
#include "cdp-agent/guard/approvals.h"
#include "cdp-agent/guard/fields.h"
#include "cdp-agent/session/frame.h"
#include "lib/shape.h"

#define BINDING "tellAgent"

/* A form that waits in its page. */
typedef struct {
	Page *page;
	char *channel, *url;
	gint64 context, number;
} Form;

/* In the documents that are there, and in each later one. `world` is NULL for the site's own. */
static void add_script(Session *session, const char *channel, const char *world, const char *name,
                       bool argument)
{
	g_autofree char *source = g_strdup_printf("(%s)(%s)", script_text(name), argument ? "true" : "false");

	cdp_post(session->cdp, channel, "Page.addScriptToEvaluateOnNewDocument",
	         jsonc_object("source", jsonc_string(source), "worldName", jsonc_string(world),
	                      "runImmediately", json_object_new_boolean(true), NULL));
}

/* What a service worker answers would pass no screen. */
static void hold_forms(Session *session, const char *channel, bool holding)
{
	cdp_post(session->cdp, channel, "Network.setBypassServiceWorker",
	         jsonc_object("bypass", json_object_new_boolean(holding), NULL));
	add_script(session, channel, FRAME_WORLD, "watch.js", holding);
}

void watch_begin(Session *session, const char *channel)
{
	if (session->warden->proxy && !session->host->confines_webrtc)
		add_script(session, channel, NULL, "no_webrtc.js", true);
	cdp_post(session->cdp, channel, "Runtime.addBinding",
	         jsonc_object("name", jsonc_string(BINDING), "executionContextName",
	                      jsonc_string(FRAME_WORLD), NULL));
	hold_forms(session, channel, session->warden->approvals[DEED_SUBMIT] != APPROVAL_ALLOW);
}

void watch_end(Session *session, const char *channel)
{
	hold_forms(session, channel, false);
}

static void resume(Session *session, bool yes, void *data)
{
	g_autofree Form *form = data;

	if (yes) {
		approvals_give_pass(session, DEED_SUBMIT, form->url);
		page_expect_start(form->page);
		cdp_post(form->page->cdp, form->channel, "Runtime.callFunctionOn",
		         jsonc_object("executionContextId", json_object_new_int64(form->context),
		                      "functionDeclaration", jsonc_string(script_text("watch.js")),
		                      "arguments",
		                      jsonc_array_of(jsonc_object("value",
		                                                  json_object_new_int64(form->number), NULL)),
		                      "userGesture", json_object_new_boolean(true), NULL));
	}
	page_unref(form->page);
	g_free(form->channel);
	g_free(form->url);
}

static void hold_form(Page *page, const CdpEvent *event, Span message)
{
	g_autofree char *url = json_dup(json_get(message, "url"));
	g_autoptr(GError) error = NULL;

	if (url && !address_check_host(sentry_of(page->session->warden), url, &error)) {
		session_refuse(page->session, "%s", error->message);
		return;
	}

	Form form = { page_ref(page), json_dup(event->session), g_strdup(url),
		      (gint64)json_number(json_get(event->params, "executionContextId"), 0),
		      (gint64)json_number(json_get(message, "form"), 0) };

	approvals_hold(page->session, (Plea){ DEED_SUBMIT, url, fields_of_list(json_get(message, "names")) },
	               resume, g_memdup2(&form, sizeof form));
}

void watch_see(Page *page, const CdpEvent *event)
{
	g_auto(Buffer) payload = { 0 }, before = { 0 }, password = { 0 };
	Span message = SPAN_NONE;

	if (!json_is(json_get(event->params, "name"), BINDING) ||
	    !reader_document(json_text(json_get(event->params, "payload"), &payload), READER_MAX_DEPTH,
	                     shape_any, &message, NULL))
		return;
	if (json_get(message, "form").data)
		hold_form(page, event, message);
	else
		mask_see_password(sentry_of(page->session->warden)->mask,
		                  json_text(json_get(message, "before"), &before),
		                  json_text(json_get(message, "password"), &password));
}
