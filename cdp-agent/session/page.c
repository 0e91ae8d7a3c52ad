#include "cdp-agent/session/page.h"

#include "cdp-agent/cdp/targets.h"
#include "cdp-agent/session/downloads.h"
#include "cdp-agent/session/frame.h"

#define VIEWPORT_WIDTH 1280
#define VIEWPORT_HEIGHT 800

/* For a download to begin once one is expected, and then to end. A slower one is told of later. */
#define DOWNLOAD_BEGIN_MS 1000
#define DOWNLOAD_END_MS 5000

#define PROBE_MS 200
#define RECOVERY_MS 2000

static void enable(Cdp *cdp, const char *channel, const char *method)
{
	cdp_post(cdp, channel, method, jsonc_object("enabled", json_object_new_boolean(true), NULL));
}

/* A tab in the background would draw nothing, and have no focus. One that has yet to answer can crash on
 * this. */
static void emulate_focus(Cdp *cdp, const char *channel, Span unused)
{
	enable(cdp, channel, "Emulation.setFocusEmulationEnabled");
}

void page_keep_in_front(Cdp *cdp, const char *channel)
{
	cdp_post_then(cdp, channel, "Page.enable", NULL, emulate_focus);
}

Span page_history_entry(const CdpCall *history, int step, GError **error)
{
	int wanted = (int)json_number(cdp_result(history, "currentIndex"), 0) + step, index = 0;

	JSON_FOR_EACH(entry, cdp_result(history, "entries"))
		if (index++ == wanted)
			return entry;
	task_fail(error, "There is no page to go %s to.", step < 0 ? "back" : "forward");
	return SPAN_NONE;
}

static void guard_files(Page *page)
{
	if (!page->guards_files)
		cdp_post(
			page->cdp, page->channel, "Fetch.enable",
			jsonc_object("patterns",
		                     jsonc_array_of(jsonc_object("urlPattern", jsonc_string("file:*"), NULL)),
		                     NULL));
	page->guards_files = true;
}

void page_guard_files(Page *page)
{
	LOCKED(&page->session->lock);

	guard_files(page);
}

/* A frame of another site then waits, at its start, until it too is prepared. So does a worker, which would
 * wait for ever if a filter kept it from us. */
static void await_frames(Cdp *cdp, const char *channel, bool awaiting)
{
	cdp_post(cdp, channel, "Target.setAutoAttach",
	         jsonc_object("autoAttach", json_object_new_boolean(awaiting), "waitForDebuggerOnStart",
	                      json_object_new_boolean(awaiting), "flatten", json_object_new_boolean(true),
	                      NULL));
}

void page_prepare_channel(Page *page, const char *channel)
{
	if (channel == page->channel)
		page_keep_in_front(page->cdp, channel);
	else
		cdp_post(page->cdp, channel, "Page.enable", NULL);
	cdp_post(page->cdp, channel, "Runtime.enable", NULL);
	cdp_post(page->cdp, channel, "Network.enable", network_params());
	page->session->warden->prepare(page->session, channel);
	await_frames(page->cdp, channel, true);
}

Page *page_new(Session *session, Span attached, bool is_popup)
{
	Page *page = g_atomic_rc_box_new0(Page);
	Span info = json_get(attached, "targetInfo");

	*page = (Page){ .session = session,
		        .cdp = cdp_ref(session->cdp),
		        .id = json_dup(json_get(info, "targetId")),
		        .context = json_dup(json_get(info, "browserContextId")),
		        .channel = json_dup(json_get(attached, "sessionId")),
		        .untold_popup = is_popup,
		        .frame_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		        .frame_channels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		        .frames = g_ptr_array_new_with_free_func((GDestroyNotify)frame_free) };
	g_hash_table_add(page->frame_ids, g_strdup(page->id));
	page_see_info(page, info);
	for (guint i = 0; is_popup && i < session->pages->len; i++)
		if (((const Page *)session->pages->pdata[i])->guards_files)
			guard_files(page);
	page_prepare_channel(page, page->channel);
	enable(page->cdp, page->channel, "Page.setInterceptFileChooserDialog");
	if (session->host->unseen)
		cdp_post(page->cdp, page->channel, "Emulation.setDeviceMetricsOverride",
		         jsonc_object("width", json_object_new_int(VIEWPORT_WIDTH), "height",
		                      json_object_new_int(VIEWPORT_HEIGHT), "deviceScaleFactor",
		                      json_object_new_int(1), "mobile", json_object_new_boolean(false),
		                      NULL));
	return page;
}

void page_let_go(Page *page, bool close)
{
	static const char *const undoings[] = { "Page.setInterceptFileChooserDialog",
		                                "Emulation.setFocusEmulationEnabled", "Fetch.disable",
		                                "Runtime.disable", "Page.disable" };

	if (close) {
		cdp_post(page->cdp, NULL, "Target.closeTarget",
		         jsonc_object("targetId", jsonc_string(page->id), NULL));
		return;
	}

	g_autofree const char **channels =
		(const char **)g_hash_table_get_keys_as_array(page->frame_channels, NULL);

	for (const char **channel = channels; *channel; channel++)
		page->session->warden->let_go(page->session, *channel);
	page->session->warden->let_go(page->session, page->channel);
	await_frames(page->cdp, page->channel, false);
	for (size_t i = 0; i < G_N_ELEMENTS(undoings); i++)
		cdp_post(page->cdp, page->channel, undoings[i],
		         jsonc_object("enabled", json_object_new_boolean(false), NULL));
}

static void page_clear(void *data)
{
	Page *page = data;

	g_ptr_array_unref(page->frames);
	g_hash_table_unref(page->frame_ids);
	g_queue_clear_full(&page->console, g_free);
	g_queue_clear_full(&page->requests, request_free);
	cdp_unref(page->cdp);
	g_hash_table_unref(page->frame_channels);
	g_free(page->document.id);
	g_free(page->document.origin);
	g_free(page->form_url);
	g_free(page->context);
	g_free(page->id);
	g_free(page->channel);
	g_free(page->url);
	g_free(page->title);
	g_free(page->dialog);
}

Page *page_ref(Page *page)
{
	return g_atomic_rc_box_acquire(page);
}

void page_unref(Page *page)
{
	g_atomic_rc_box_release_full(page, page_clear);
}

bool page_attach(Session *session, const char *tab, GError **error)
{
	g_mutex_lock(&session->lock);
	g_free(session->wanted_tab);
	session->wanted_tab = g_strdup(tab);
	g_mutex_unlock(&session->lock);
	return cdp_do(session->cdp, NULL, "Target.attachToTarget", attach_params(tab), error);
}

bool page_is_in_front(Cdp *cdp, const char *tab)
{
	g_autoptr(CdpCall) attached = cdp_call(cdp, NULL, "Target.attachToTarget", attach_params(tab), NULL);
	g_autofree char *channel = attached ? json_dup(cdp_result(attached, "sessionId")) : NULL;

	if (!channel)
		return false;

	g_autoptr(CdpCall) call =
		cdp_send(cdp, channel, "Runtime.evaluate",
	                 jsonc_object("expression", jsonc_string("document.visibilityState"), NULL));
	bool in_front = cdp_wait(call, deadline_in(PROBE_MS), NULL) &&
	                json_is(json_get(cdp_result(call, "result"), "value"), "visible");

	cdp_post(cdp, NULL, "Target.detachFromTarget",
	         jsonc_object("sessionId", jsonc_string(channel), NULL));
	return in_front;
}

/* With the session's lock held. */
static bool may_wait(Page *page, Task *task, GError **error)
{
	if (!cdp_is_open(page->cdp))
		return task_fail(error, "The browser ended during the call. Call again: it is started anew, "
		                        "with the saved logins.");
	if (page->closed)
		return task_fail(error, "The page has closed.");
	if (page->crashed)
		return task_fail(error, "The page has crashed. Navigate, or reload it.");
	if (page->dialog) {
		g_set_error(error, TASK_ERROR, TASK_ERROR_DIALOG,
		            "A dialog is open: %s. Answer it with browser_dialog.", page->dialog);
		return false;
	}
	return task_check(task, error);
}

CdpCall *page_await(Page *page, Task *task, CdpCall *call, GError **error)
{
	g_autoptr(CdpCall) owned = call;

	for (;;) {
		g_autoptr(GError) failure = NULL;

		if (cdp_wait(owned, task_glance(task), &failure))
			return g_steal_pointer(&owned);

		LOCKED(&page->session->lock);

		if (!may_wait(page, task, error))
			return NULL;
		if (!g_error_matches(failure, CDP_ERROR, CDP_ERROR_TIMEOUT)) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return NULL;
		}
	}
}

CdpCall *page_call(Page *page, Task *task, const char *method, json_object *params, GError **error)
{
	return page_await(page, task, cdp_send(page->cdp, page->channel, method, params), error);
}

bool page_do(Page *page, Task *task, const char *method, json_object *params, GError **error)
{
	g_autoptr(CdpCall) call = page_call(page, task, method, params, error);

	return call != NULL;
}

bool page_wait(Page *page, Task *task, bool (*done)(Page *page, void *data), void *data, GError **error)
{
	LOCKED(&page->session->lock);

	while (!done(page, data)) {
		if (!may_wait(page, task, error))
			return false;
		g_cond_wait_until(&page->session->changed, &page->session->lock, task_glance(task));
	}
	return true;
}

static bool is_at_rest(Page *page, void *unused)
{
	page->told_moves = page->moves;
	return !page->loading;
}

bool page_await_start(Page *page, Task *task, GError **error)
{
	/* The second reply also follows what the first one set off. */
	for (int round = 0; round < 2; round++)
		if (!page_do(page, task, "Page.getFrameTree", NULL, error))
			return false;
	return page_wait(page, task, is_at_rest, NULL, error);
}

PageMark page_mark(Page *page)
{
	LOCKED(&page->session->lock);

	return (PageMark){ page->starts, page->moves, page->session->downloads->len, false };
}

static bool has_loaded(Page *page, void *data)
{
	PageMark *mark = data;

	if (g_atomic_int_get(&page->session->sway.held_up))
		return false;
	if (page->closed || page->starts == mark->starts)
		return page->closed || deadline_passed(page->start_due);
	if (!deadline_passed(page->start_due) ||
	    (page->loading && !(page->load_due && deadline_passed(page->load_due))))
		return false;

	/* A load that ends with the page where it was has mostly turned into a download. */
	mark->expects_download |= page->moves == mark->moves;
	return true;
}

typedef struct {
	const PageMark *mark;
	Deadline begin_due, end_due;
	bool is_held_up; /* so the wait begins anew once the user has answered */
} DownloadWait;

static bool has_downloaded(Page *page, void *data)
{
	DownloadWait *wait = data;

	wait->is_held_up = g_atomic_int_get(&page->session->sway.held_up);
	if (page->session->refusal || wait->is_held_up)
		return true;
	if (page->session->downloads->len == wait->mark->downloads)
		return !wait->mark->expects_download || page->moves != wait->mark->moves ||
		       deadline_passed(wait->begin_due);
	return !downloads_are_running(page->session, wait->mark->downloads) || deadline_passed(wait->end_due);
}

bool page_settle(Page *page, Task *task, PageMark *mark, GError **error)
{
	for (;;) {
		if (!page_wait(page, task, has_loaded, mark, error))
			return false;

		DownloadWait wait = { mark, MIN(task->deadline, deadline_in(DOWNLOAD_BEGIN_MS)),
			              MIN(task->deadline, deadline_in(DOWNLOAD_END_MS)), false };

		if (!page_wait(page, task, has_downloaded, &wait, error))
			return false;
		if (!wait.is_held_up)
			return true;
	}
}

static bool answers(Page *page, const char *channel, const char *method, gint64 timeout_ms)
{
	g_autoptr(CdpCall) call = cdp_send(page->cdp, channel, method, NULL);

	return cdp_wait(call, deadline_in(timeout_ms), NULL);
}

/* Ending a script when none runs would end the next one. */
static void free_up(Page *page, const char *channel)
{
	if (!answers(page, channel, "Page.getFrameTree", PROBE_MS))
		answers(page, channel, "Runtime.terminateExecution", RECOVERY_MS);
}

void page_recover(Page *page)
{
	g_mutex_lock(&page->session->lock);

	bool is_navigating = page->loading && !page->load_due;

	g_mutex_unlock(&page->session->lock);
	if (is_navigating)
		answers(page, page->channel, "Page.stopLoading", RECOVERY_MS);
	free_up(page, page->channel);
	for (guint i = 0; i < page->frames->len; i++)
		if (((const Frame *)page->frames->pdata[i])->owns_channel)
			free_up(page, ((const Frame *)page->frames->pdata[i])->channel);
}
