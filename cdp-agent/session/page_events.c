#include "cdp-agent/session/page.h"

#include "lib/host.h"

#define KEPT_LINES 100
#define MESSAGE_MAX_BYTES 500
#define URL_MAX_BYTES 400
#define TITLE_MAX_BYTES 200

/* A page may ask for a navigation that never begins, such as to mailto:. */
#define START_MS 500

/* A slow image or advertisement is not waited for. */
#define LOAD_MS 2000

char *page_quote(Span string, size_t max_bytes)
{
	g_auto(Buffer) scratch = { 0 };
	Span text = json_type_of(string) == JSON_STRING ? json_text(string, &scratch) : string;
	g_autofree char *valid =
		g_utf8_make_valid(text.len ? text.data : "", (gssize)MIN(text.len, max_bytes));

	for (char *at = valid; *at; at++)
		if (g_ascii_iscntrl(*at))
			*at = ' ';
	return g_strconcat(valid, text.len > max_bytes ? "…" : "", NULL);
}

char *page_quote_address(Span string)
{
	g_autofree char *url = page_quote(string, URL_MAX_BYTES), *origin = host_origin_of_url(url);
	const char *rest = origin ? strstr(url, "://") + strlen("://") : url;

	rest += origin ? strcspn(rest, "/?#") : 0;

	size_t len = strcspn(rest, origin ? "?#" : "?#,");

	return g_strdup_printf("%s%.*s%s", origin ? origin : "", (int)len, rest,
	                       rest[len] == '?' ? "?…" : "");
}

static void replace(char **member, char *text)
{
	g_free(*member);
	*member = text;
}

void page_see_info(Page *page, Span info)
{
	replace(&page->url, page_quote(json_get(info, "url"), URL_MAX_BYTES));
	replace(&page->title, page_quote(json_get(info, "title"), TITLE_MAX_BYTES));
}

static bool is_own_frame(const Page *page, Span params)
{
	return json_is(json_get(params, "frameId"), page->id);
}

void page_expect_start(Page *page)
{
	page->start_due = deadline_in(START_MS);
}

static void on_requested(Page *page, Span params)
{
	g_autofree char *url = json_is(json_get(params, "reason"), "formSubmissionGet")
	                               ? json_dup(json_get(params, "url"))
	                               : NULL;

	replace(&page->form_url, url ? g_strndup(url, strcspn(url, "#")) : NULL);
	if (is_own_frame(page, params) && json_is(json_get(params, "disposition"), "currentTab"))
		page_expect_start(page);
}

static void on_started(Page *page, Span params)
{
	if (!is_own_frame(page, params))
		return;
	page->starts++;
	page->loading = true;
	page->crashed = false;
	page->start_due = page->load_due = 0;
}

static void on_stopped(Page *page, Span params)
{
	page->loading &= !is_own_frame(page, params);
}

static void on_content(Page *page, Span params)
{
	page->load_due = deadline_in(LOAD_MS);
}

static void on_frame(Page *page, Span params)
{
	char *id = json_dup(json_get(params, "frameId"));

	if (id)
		g_hash_table_add(page->frame_ids, id);
}

static void on_navigated(Page *page, Span params)
{
	Span frame = json_get(params, "frame"), failed = json_get(frame, "unreachableUrl");

	if (!json_is(json_get(frame, "id"), page->id))
		return;

	g_autofree char *url = page_quote(failed.data ? failed : json_get(frame, "url"), URL_MAX_BYTES);
	g_autofree char *fragment = page_quote(json_get(frame, "urlFragment"), URL_MAX_BYTES / 4);

	replace(&page->url, g_strconcat(url, fragment, NULL));
	page->moves++;
	page->epoch++;
	page->chooser = 0;
	g_hash_table_remove_all(page->frame_ids);
	g_hash_table_add(page->frame_ids, g_strdup(page->id));
}

static void on_moved(Page *page, Span params)
{
	if (!is_own_frame(page, params))
		return;
	replace(&page->url, page_quote(json_get(params, "url"), URL_MAX_BYTES));
	page->moves++;
	page->start_due = 0;
}

static void on_dialog(Page *page, Span params)
{
	g_autofree char *type = page_quote(json_get(params, "type"), TITLE_MAX_BYTES);
	g_autofree char *message = page_quote(json_get(params, "message"), MESSAGE_MAX_BYTES);

	replace(&page->dialog, g_strdup_printf("%s \"%s\"", type, message));
	session_notice(page->session, "Dialog: %s%s. Answer it with browser_dialog.", page->dialog,
	               page == page->session->current ? "" : " in another page");
}

static void on_dialog_closed(Page *page, Span params)
{
	replace(&page->dialog, NULL);
}

static void on_chooser(Page *page, Span params)
{
	page->chooser = (gint64)json_number(json_get(params, "backendNodeId"), 0);
}

static void on_crashed(Page *page, Span params)
{
	page->crashed = true;
	page->loading = false;
}

static void on_frame_attached(Page *page, Span params)
{
	Span info = json_get(params, "targetInfo");
	g_autofree char *channel = json_dup(json_get(params, "sessionId")),
			*id = json_dup(json_get(info, "targetId"));

	if (channel && id && json_is(json_get(info, "type"), "iframe")) {
		g_hash_table_add(page->frame_ids, g_steal_pointer(&id));
		g_hash_table_add(page->frame_channels, g_strdup(channel));
		page_prepare_channel(page, channel);
	}
	cdp_post(page->cdp, channel, "Runtime.runIfWaitingForDebugger", NULL);
}

static void on_frame_detached(Page *page, Span params)
{
	g_autofree char *channel = json_dup(json_get(params, "sessionId"));

	if (channel)
		g_hash_table_remove(page->frame_channels, channel);
}

/* This is told before the request is held up, which a frame's own announcement need not be. */
static void on_document(Page *page, Span params)
{
	if (!json_is(json_get(params, "type"), "Document"))
		return;
	on_frame(page, params);
	if (!is_own_frame(page, params))
		return;

	g_autofree char *url = json_dup(json_get(json_get(params, "request"), "url"));

	replace(&page->document.id, json_dup(json_get(params, "requestId")));
	replace(&page->document.origin, host_origin_of_url(url));
}

static void keep(GQueue *lines, void *line, GDestroyNotify free_line)
{
	g_queue_push_tail(lines, line);
	if (lines->length > KEPT_LINES)
		free_line(g_queue_pop_head(lines));
}

static char *describe_value(Span object)
{
	Span value = json_get(object, "value"), description = json_get(object, "description");

	return page_quote(value.data         ? value
	                  : description.data ? description
	                                     : json_get(object, "type"),
	                  MESSAGE_MAX_BYTES);
}

/* A site may log each key that the user presses. */
static void keep_message(Page *page, char *line)
{
	if (g_atomic_int_get(&page->session->sway.taken_over))
		g_free(line);
	else
		keep(&page->console, line, g_free);
}

static void on_console(Page *page, Span params)
{
	g_autofree char *type = page_quote(json_get(params, "type"), TITLE_MAX_BYTES);
	GString *line = g_string_new(NULL);

	g_string_printf(line, "[%s]", type);
	JSON_FOR_EACH(argument, json_get(params, "args")) {
		g_autofree char *text = describe_value(argument);

		if (line->len < MESSAGE_MAX_BYTES)
			g_string_append_printf(line, " %s", text);
	}
	keep_message(page, g_string_free(line, FALSE));
}

static void on_exception(Page *page, Span params)
{
	g_autofree char *text = describe_value(json_get(json_get(params, "exceptionDetails"), "exception"));

	keep_message(page, g_strconcat("[exception] ", text, NULL));
}

void request_free(void *request)
{
	g_free(((Request *)request)->id);
	g_free(((Request *)request)->line);
	g_free(((Request *)request)->outcome);
	g_free(request);
}

static void end_request(Page *page, Span params, Span outcome)
{
	Span id = json_get(params, "requestId");

	page->session->stirred = true;
	for (GList *link = page->requests.tail; link; link = link->prev) {
		Request *request = link->data;

		if (!json_is(id, request->id))
			continue;
		if (!request->outcome)
			request->outcome = page_quote(outcome, TITLE_MAX_BYTES);
		return;
	}
}

static void on_request(Page *page, Span params)
{
	Span sent = json_get(params, "request"), redirect = json_get(params, "redirectResponse");
	g_autofree char *method = page_quote(json_get(sent, "method"), TITLE_MAX_BYTES),
			*url = page_quote_address(json_get(sent, "url"));
	Request request = { page_quote(json_get(params, "requestId"), TITLE_MAX_BYTES),
		            g_strconcat(method, " ", url, NULL), NULL };

	page->session->stirred = true;
	if (redirect.data)
		end_request(page, params, json_get(redirect, "status"));
	keep(&page->requests, g_memdup2(&request, sizeof request), request_free);
}

static void on_response(Page *page, Span params)
{
	Span status = json_get(json_get(params, "response"), "status");

	end_request(page, params, status);
	if (is_own_frame(page, params) && json_is(json_get(params, "type"), "Document"))
		page->status = (int)json_number(status, 0);
}

static void on_failure(Page *page, Span params)
{
	end_request(page, params, json_get(params, "errorText"));
}

static void on_file(Page *page, Span params)
{
	g_autofree char *url = json_dup(json_get(json_get(params, "request"), "url"));
	bool allowed = url && workspace_check_url(page->session->workspace, url, NULL);

	cdp_post(page->cdp, page->channel, allowed ? "Fetch.continueRequest" : "Fetch.failRequest",
	         jsonc_object("requestId", jsonc_raw(json_get(params, "requestId")), "errorReason",
	                      allowed ? NULL : jsonc_string("AccessDenied"), NULL));
}

bool page_see(Page *page, const CdpEvent *event)
{
	static const struct {
		const char *method;
		void (*see)(Page *page, Span params);
		bool in_frames; /* on their channels too */
	} handlers[] = {
		{ "Network.requestWillBeSent", on_document, true },
		{ "Network.requestWillBeSent", on_request, false },
		{ "Network.responseReceived", on_response, false },
		{ "Network.loadingFailed", on_failure, false },
		{ "Page.frameRequestedNavigation", on_requested, true },
		{ "Page.frameStartedLoading", on_started, false },
		{ "Page.frameStartedNavigating", on_started, false },
		{ "Page.frameStoppedLoading", on_stopped, false },
		{ "Page.domContentEventFired", on_content, false },
		{ "Page.frameAttached", on_frame, true },
		{ "Page.frameNavigated", on_navigated, false },
		{ "Page.navigatedWithinDocument", on_moved, false },
		{ "Page.javascriptDialogOpening", on_dialog, false },
		{ "Page.javascriptDialogClosed", on_dialog_closed, false },
		{ "Page.fileChooserOpened", on_chooser, false },
		{ "Inspector.targetCrashed", on_crashed, false },
		{ "Runtime.consoleAPICalled", on_console, false },
		{ "Runtime.exceptionThrown", on_exception, false },
		{ "Target.attachedToTarget", on_frame_attached, true },
		{ "Target.detachedFromTarget", on_frame_detached, true },
		{ "Fetch.requestPaused", on_file, false },
	};
	bool is_own = json_is(event->session, page->channel);
	g_autofree char *channel =
		is_own || !g_hash_table_size(page->frame_channels) ? NULL : json_dup(event->session);

	if (!is_own && !(channel && g_hash_table_contains(page->frame_channels, channel)))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(handlers); i++)
		if ((is_own || handlers[i].in_frames) && json_is(event->method, handlers[i].method))
			handlers[i].see(page, event->params);
	return true;
}

void page_add_notices(Page *page, unsigned index)
{
	if (page->untold_popup)
		session_notice(page->session, "Popup: page %u%s%s. Use browser_switch_page to go there.",
		               index, *page->url ? ", " : "", page->url);
	else if (page->moves != page->told_moves && page == page->session->current)
		session_notice(page->session, "Navigated to %s", page->url);
	page->untold_popup = false;
	page->told_moves = page->moves;
}
