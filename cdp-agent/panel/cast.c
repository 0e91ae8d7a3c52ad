#include "cdp-agent/panel/cast.h"

#include "cdp-agent/cdp/targets.h"
#include "cdp-agent/session/page.h"

#define QUALITY 80
#define MAX_SIDE 2560
#define RETRY_MS 1000
#define DIALOG_MAX_BYTES 2000

static void on_picture(Cast *cast, Span params)
{
	Span metadata = json_get(params, "metadata");
	g_auto(Buffer) scratch = { 0 }, message = { 0 };
	Span base64 = json_text(json_get(params, "data"), &scratch);
	int state = 0;
	guint carry = 0;

	buffer_add_number(&message, cast->serial);
	buffer_add_number(&message, (gint64)json_number(json_get(metadata, "deviceWidth"), 0));
	buffer_add_number(&message, (gint64)json_number(json_get(metadata, "deviceHeight"), 0));

	size_t head = message.len;
	guchar *jpeg = (guchar *)buffer_extend(&message, base64.len / 4 * 3 + 3);

	buffer_truncate(&message, head + g_base64_decode_step(base64.data, base64.len, jpeg, &state, &carry));
	link_send_binary(cast->link, buffer_span(&message));
	cast->round = (gint64)json_number(json_get(params, "sessionId"), 0);
	cast->unseen++;
}

static void forget_dialog(Cast *cast, Span unused)
{
	g_clear_pointer(&cast->dialog_type, g_free);
	g_clear_pointer(&cast->dialog_message, g_free);
	g_clear_pointer(&cast->dialog_default, g_free);
}

static void on_dialog(Cast *cast, Span params)
{
	forget_dialog(cast, params);
	cast->dialog_type = page_quote(json_get(params, "type"), DIALOG_MAX_BYTES);
	cast->dialog_message = page_quote(json_get(params, "message"), DIALOG_MAX_BYTES);
	cast->dialog_default = page_quote(json_get(params, "defaultPrompt"), DIALOG_MAX_BYTES);
}

static void on_started(Cast *cast, Span params)
{
	if (!json_is(json_get(params, "frameId"), cast->tab))
		return;
	cast->loading = true;
	cast->crashed = false;
}

static void on_stopped(Cast *cast, Span params)
{
	cast->loading &= !json_is(json_get(params, "frameId"), cast->tab);
}

static void on_crashed(Cast *cast, Span params)
{
	cast->loading = false;
	cast->crashed = true;
}

static void on_event(const CdpEvent *event, void *data)
{
	static const struct {
		const char *method;
		void (*see)(Cast *cast, Span params);
	} handlers[] = {
		{ "Page.screencastFrame", on_picture },
		{ "Page.javascriptDialogOpening", on_dialog },
		{ "Page.javascriptDialogClosed", forget_dialog },
		{ "Page.frameStartedLoading", on_started },
		{ "Page.frameStoppedLoading", on_stopped },
		{ "Inspector.targetCrashed", on_crashed },
	};
	Cast *cast = data;

	if (!json_is(event->session, cast->channel))
		return;

	LOCKED(&cast->lock);

	for (size_t i = 0; i < G_N_ELEMENTS(handlers); i++)
		if (json_is(event->method, handlers[i].method))
			handlers[i].see(cast, event->params);
}

static char *attach(Cdp *cdp, const char *parent, const char *method, json_object *params)
{
	g_autoptr(CdpCall) call = cdp_call(cdp, parent, method, params, NULL);

	return call ? json_dup(cdp_result(call, "sessionId")) : NULL;
}

Cast *cast_open(Cdp *cdp, const char *tab, Link *link, gint64 serial)
{
	Cast *cast = g_new(Cast, 1);

	*cast = (Cast){ .cdp = cdp_ref(cdp), .link = link, .serial = serial, .tab = g_strdup(tab) };

	/* Sessions take up the tabs that are attached on the connection itself, and must not take this one.
	 */
	cast->parent = attach(cdp, NULL, "Target.attachToBrowserTarget", NULL);
	cast->channel =
		cast->parent ? attach(cdp, cast->parent, "Target.attachToTarget", attach_params(tab)) : NULL;
	if (!cast->channel) {
		cast_close(cast);
		return NULL;
	}
	cdp_listen(cdp, on_event, cast);
	cdp_post(cdp, cast->channel, "Page.enable", NULL);
	cdp_post(cdp, cast->channel, "Inspector.enable", NULL);
	return cast;
}

static void detach(const Cast *cast, const char *parent, const char *channel)
{
	if (channel)
		cdp_post(cast->cdp, parent, "Target.detachFromTarget",
		         jsonc_object("sessionId", jsonc_string(channel), NULL));
}

void cast_close(Cast *cast)
{
	cdp_unlisten(cast->cdp, cast);
	detach(cast, cast->parent, cast->channel);
	detach(cast, NULL, cast->parent);
	cdp_unref(cast->cdp);
	forget_dialog(cast, SPAN_NONE);
	g_free(cast->tab);
	g_free(cast->parent);
	g_free(cast->channel);
	g_free(cast);
}

static bool has_picture(Cast *cast)
{
	LOCKED(&cast->lock);

	return cast->round != 0;
}

void cast_tend(Cast *cast, bool has_session)
{
	if (!has_session && !cast->in_front)
		page_keep_in_front(cast->cdp, cast->channel);
	cast->in_front |= !has_session;
	if (has_picture(cast) || !deadline_passed(cast->retry_at))
		return;
	cast->retry_at = deadline_in(RETRY_MS);

	/* Without sendLastFrame, a slow viewer would be left with a picture that is out of date. */
	cdp_post(cast->cdp, cast->channel, "Page.startScreencast",
	         jsonc_object("format", jsonc_string("jpeg"), "quality", json_object_new_int(QUALITY),
	                      "maxWidth", json_object_new_int(MAX_SIDE), "maxHeight",
	                      json_object_new_int(MAX_SIDE), "sendLastFrame", json_object_new_boolean(true),
	                      NULL));
}

void cast_acknowledge(Cast *cast)
{
	g_mutex_lock(&cast->lock);

	gint64 round = cast->unseen ? cast->round : 0;

	cast->unseen -= round != 0;
	g_mutex_unlock(&cast->lock);
	if (round)
		cdp_post(cast->cdp, cast->channel, "Page.screencastFrameAck",
		         jsonc_object("sessionId", json_object_new_int64(round), NULL));
}
