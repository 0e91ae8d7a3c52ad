#include "cdp-agent/session/session.h"

#include "cdp-agent/cdp/targets.h"
#include "cdp-agent/session/downloads.h"
#include "cdp-agent/session/page.h"

#include <sodium.h>

#define HANDLE_BYTES 12
#define MAX_NOTICES 20

Session *session_new(Host *host, Warden *warden, Workspace *workspace, gint64 idle_ms)
{
	Session *session = g_atomic_rc_box_new0(Session);
	guchar secret[HANDLE_BYTES];

	randombytes_buf(secret, sizeof secret);
	session->handle =
		sodium_bin2hex(g_malloc(sizeof secret * 2 + 1), sizeof secret * 2 + 1, secret, sizeof secret);
	session->host = host;
	session->warden = warden_ref(warden);
	session->expected = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	session->workspace = workspace_ref(workspace);
	session->idle_ms = idle_ms;
	session->idle_at = deadline_in(idle_ms);
	session->contexts = g_ptr_array_new_with_free_func(g_free);
	session->pages = g_ptr_array_new_with_free_func((GDestroyNotify)page_unref);
	session->downloads = g_ptr_array_new_with_free_func((GDestroyNotify)download_free);
	session->notices = g_ptr_array_new_with_free_func(g_free);
	return session;
}

static void session_clear(void *data)
{
	Session *session = data;

	g_ptr_array_unref(session->contexts);
	g_ptr_array_unref(session->pages);
	g_ptr_array_unref(session->downloads);
	g_ptr_array_unref(session->notices);
	workspace_unref(session->workspace);
	warden_unref(session->warden);
	g_hash_table_unref(session->expected);
	g_free(session->refusal);
	g_free(session->pass);
	g_free(session->wanted_tab);
	g_free(session->handle);
	g_free(session->name);
}

Session *session_ref(Session *session)
{
	return g_atomic_rc_box_acquire(session);
}

void session_unref(Session *session)
{
	g_atomic_rc_box_release_full(session, session_clear);
}

void session_join(Session *session, Task *task)
{
	LOCKED(&session->lock);

	g_queue_push_tail(&session->turns, task);
}

bool session_await_turn(Session *session, Task *task, GError **error)
{
	LOCKED(&session->lock);

	while (task_check(task, error)) {
		if (g_queue_peek_head(&session->turns) == task)
			return true;
		g_cond_wait_until(&session->changed, &session->lock, task_glance(task));
	}
	return false;
}

bool session_await_answers(Session *session, Task *task, GError **error)
{
	LOCKED(&session->lock);

	while (g_atomic_int_get(&session->sway.held_up)) {
		if (!task_check(task, error))
			return false;
		g_cond_wait_until(&session->changed, &session->lock, task_glance(task));
	}
	return true;
}

void session_leave(Session *session, Task *task)
{
	LOCKED(&session->lock);

	g_queue_remove(&session->turns, task);
	session->idle_at = deadline_in(session->idle_ms);
	g_cond_broadcast(&session->changed);
}

void session_notice(Session *session, const char *format, ...)
{
	va_list args;

	if (session->notices->len == MAX_NOTICES)
		g_ptr_array_remove_index(session->notices, 0);
	va_start(args, format);
	g_ptr_array_add(session->notices, g_strdup_vprintf(format, args));
	va_end(args);
}

void session_refuse(Session *session, const char *format, ...)
{
	va_list args;

	g_free(session->refusal);
	va_start(args, format);
	session->refusal = g_strdup_vprintf(format, args);
	va_end(args);
}

char *session_take_refusal(Session *session)
{
	LOCKED(&session->lock);

	return g_steal_pointer(&session->refusal);
}

void session_take_notices(Session *session, GString *reply)
{
	LOCKED(&session->lock);

	for (guint i = 0; i < session->pages->len; i++)
		page_add_notices(session->pages->pdata[i], i);
	downloads_add_notices(session);
	for (guint i = 0; i < session->notices->len; i++)
		g_string_append_printf(reply, "%s%s", reply->len ? "\n" : "",
		                       (const char *)session->notices->pdata[i]);
	g_ptr_array_set_size(session->notices, 0);
}

void session_make_current(Session *session, Page *page)
{
	if (page && page != session->current)
		page->epoch++;
	session->current = page;
}

void session_forget_page(Session *session, Page *page)
{
	guint index;

	if (!g_ptr_array_find(session->pages, page, &index))
		return;
	page->closed = true;
	if (page == session->current)
		session_make_current(session, session->pages->len > 1
		                                      ? session->pages->pdata[index ? index - 1 : 1]
		                                      : NULL);
	g_ptr_array_remove_index(session->pages, index);
}

Page *session_find_page(const Session *session, const char *id)
{
	for (guint i = 0; id && i < session->pages->len; i++)
		if (g_str_equal(((const Page *)session->pages->pdata[i])->id, id))
			return session->pages->pdata[i];
	return NULL;
}

Page *session_page_of_frame(const Session *session, const char *frame)
{
	for (guint i = 0; frame && i < session->pages->len; i++)
		if (g_hash_table_contains(((const Page *)session->pages->pdata[i])->frame_ids, frame))
			return session->pages->pdata[i];
	return NULL;
}

static Page *current_page(Session *session)
{
	LOCKED(&session->lock);

	return session->current ? page_ref(session->current) : NULL;
}

void session_refresh_titles(Session *session)
{
	g_autoptr(Page) any = current_page(session);
	g_autoptr(CdpCall) call = any ? cdp_call(any->cdp, NULL, "Target.getTargets", NULL, NULL) : NULL;
	LOCKED(&session->lock);

	JSON_FOR_EACH(info, call ? cdp_result(call, "targetInfos") : SPAN_NONE) {
		g_autofree char *id = json_dup(json_get(info, "targetId"));

		if (session_find_page(session, id))
			page_see_info(session_find_page(session, id), info);
	}
}

bool session_has_tab(Session *session, const char *tab)
{
	LOCKED(&session->lock);

	return session_find_page(session, tab) != NULL;
}

static bool is_popup(const Session *session, Span info)
{
	g_autofree char *opener = json_dup(json_get(info, "openerId"));

	return session_find_page(session, opener) != NULL;
}

/* The connection attaches to every tab as it appears. Ours are those in our contexts, and their popups. */
static bool is_new_tab(const Session *session, const char *id, Span info)
{
	bool ours = is_popup(session, info) || g_strcmp0(id, session->wanted_tab) == 0;

	for (guint i = session->borrowed; i < session->contexts->len; i++)
		ours |= json_is(json_get(info, "browserContextId"), session->contexts->pdata[i]);
	return id && ours && json_is(json_get(info, "type"), "page") && !json_get(info, "subtype").data &&
	       !session_find_page(session, id);
}

static void on_browser_event(Session *session, const CdpEvent *event)
{
	Span info = json_get(event->params, "targetInfo");
	g_autofree char *id = json_dup(json_get(info.data ? info : event->params, "targetId"));
	Page *page = session_find_page(session, id);

	if (json_is(event->method, "Target.targetCreated") && is_new_tab(session, id, info)) {
		g_hash_table_add(session->expected, g_steal_pointer(&id));
	} else if (json_is(event->method, "Target.attachedToTarget") && is_new_tab(session, id, info)) {
		g_hash_table_remove(session->expected, id);
		g_ptr_array_add(session->pages, page_new(session, event->params, is_popup(session, info)));
	} else if (page && json_is(event->method, "Target.targetInfoChanged")) {
		page_see_info(page, info);
	} else if (page && json_is(event->method, "Target.targetDestroyed")) {
		if (page == session->current)
			session_notice(session, "The current page has closed.");
		session_forget_page(session, page);
	} else {
		downloads_see(session, event);
	}
}

static void on_event(const CdpEvent *event, void *data)
{
	Session *session = data;
	LOCKED(&session->lock);
	Page *page = NULL;

	if (!event->method.data && session->pages->len)
		session_notice(session, "The browser ended, and this session's pages with it. The next page "
		                        "starts blank, with the saved logins.");
	while (!event->method.data && session->pages->len)
		session_forget_page(session, session->pages->pdata[0]);
	if (event->method.data && !event->session.data)
		on_browser_event(session, event);
	for (guint i = 0; event->session.data && !page && i < session->pages->len; i++)
		page = page_see(session->pages->pdata[i], event) ? session->pages->pdata[i] : NULL;
	session->warden->see(session, page, event);
	g_cond_broadcast(&session->changed);
}

/* With `opening` held, here and below. */
static void hang_up(Session *session)
{
	if (!session->cdp)
		return;
	cdp_unlisten(session->cdp, session);
	on_event(&(CdpEvent){ 0 }, session);

	LOCKED(&session->lock);

	if (session->screen)
		cdp_post(session->cdp, NULL, "Target.detachFromTarget",
		         jsonc_object("sessionId", jsonc_string(session->screen), NULL));
	g_clear_pointer(&session->screen, g_free);
	g_clear_pointer(&session->cdp, cdp_unref);
	g_ptr_array_set_size(session->contexts, 0);
	session->borrowed = false;
}

static bool connect_session(Session *session, GError **error)
{
	if (g_atomic_int_get(&session->sway.ended))
		return task_fail(error,
		                 "This session has ended. Call again without `session` for a new one.");
	if (session->cdp && cdp_is_open(session->cdp))
		return true;
	hang_up(session);

	Cdp *cdp = session->host->connect(session->host, error);

	if (!cdp)
		return false;
	g_mutex_lock(&session->lock);
	session->cdp = cdp;
	g_mutex_unlock(&session->lock);
	cdp_listen(cdp, on_event, session);
	if (session->warden->connect(session, error))
		return true;
	hang_up(session);
	return false;
}

static void add_context(Session *session, char *context)
{
	downloads_enable(session, context);

	LOCKED(&session->lock);

	g_ptr_array_add(session->contexts, context);
}

static bool open_context(Session *session, bool synced, GError **error)
{
	char *context = session->host->open_context(session->host, synced, session->warden, error);

	if (context)
		add_context(session, context);
	return context != NULL;
}

static Page *await_page(Session *session, Task *task, const char *id, GError **error)
{
	LOCKED(&session->lock);

	while (task_check(task, error)) {
		Page *page = session_find_page(session, id);

		if (page) {
			session_make_current(session, page);
			return page_ref(page);
		}
		g_cond_wait_until(&session->changed, &session->lock, task_glance(task));
	}
	return NULL;
}

static Page *open_page(Session *session, Task *task, bool isolated, GError **error)
{
	if (!connect_session(session, error) ||
	    (!session->contexts->len && !open_context(session, true, error)) ||
	    (isolated && !open_context(session, false, error)))
		return NULL;

	const char *context = session->contexts->pdata[isolated ? session->contexts->len - 1 : 0];
	g_autoptr(CdpCall) call = cdp_call(session->cdp, NULL, "Target.createTarget",
	                                   jsonc_object("url", jsonc_string("about:blank"),
	                                                "browserContextId", context_param(context), NULL),
	                                   error);
	g_autofree char *id = call ? json_dup(cdp_result(call, "targetId")) : NULL;

	if (!id)
		return NULL;

	g_autoptr(Page) page = isolated || !session->borrowed || page_attach(session, id, error)
	                               ? await_page(session, task, id, error)
	                               : NULL;

	return page && page_await_start(page, task, error) ? g_steal_pointer(&page) : NULL;
}

Page *session_open_page(Session *session, Task *task, bool isolated, GError **error)
{
	LOCKED(&session->opening);

	return open_page(session, task, isolated, error);
}

Page *session_page(Session *session, Task *task, GError **error)
{
	LOCKED(&session->opening);

	if (!connect_session(session, error))
		return NULL;

	Page *page = current_page(session);

	return page ? page : open_page(session, task, false, error);
}

Page *session_borrow_tab(Session *session, Task *task, const char *tab, const char *context, GError **error)
{
	LOCKED(&session->opening);

	if (!connect_session(session, error))
		return NULL;
	g_mutex_lock(&session->lock);
	session->borrowed = true;
	g_mutex_unlock(&session->lock);
	add_context(session, g_strdup(context));
	session->host->follow(session->host, context, true);
	return page_attach(session, tab, error) ? await_page(session, task, tab, error) : NULL;
}

void session_end(Session *session, bool close)
{
	LOCKED(&session->opening);
	Host *host = session->host;

	g_mutex_lock(&session->lock);
	g_atomic_int_set(&session->sway.ended, true);
	while (g_atomic_int_get(&session->sway.held_up))
		g_cond_wait(&session->changed, &session->lock);
	g_mutex_unlock(&session->lock);
	downloads_end(session);
	if (!session->cdp || !cdp_is_open(session->cdp)) {
		hang_up(session);
		return;
	}
	host->checkpoint(host, NULL);
	close |= host->unseen && !g_atomic_int_get(&host->panel_port);
	g_mutex_lock(&session->lock);
	while (session->pages->len) {
		page_let_go(session->pages->pdata[0], close);
		session_forget_page(session, session->pages->pdata[0]);
	}
	g_mutex_unlock(&session->lock);
	for (guint i = session->borrowed; i < session->contexts->len; i++) {
		const char *context = session->contexts->pdata[i];

		host->follow(host, context, false);
		if (close)
			cdp_do(session->cdp, NULL, "Target.disposeBrowserContext",
			       jsonc_object("browserContextId", jsonc_string(context), NULL), NULL);
	}
	hang_up(session);
}
