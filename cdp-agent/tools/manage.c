#include "cdp-agent/tools/handlers.h"

#include "cdp-agent/cdp/targets.h"
#include "cdp-agent/guard/holder.h"

#define NAME_MAX_BYTES 80
#define URL_MAX_BYTES 200

static void start_line(GString *text)
{
	if (text->len)
		g_string_append_c(text, '\n');
}

static bool need_session(const ToolCall *call, GError **error)
{
	return call->session || task_fail(error, "There is no session yet. browser_navigate starts one.");
}

static void set_name(ToolCall *call)
{
	LOCKED(&call->session->lock);

	g_free(call->session->name);
	call->session->name = page_quote(arg_json(call, "name"), NAME_MAX_BYTES);
}

static bool create_session(ToolCall *call, GError **error)
{
	g_clear_pointer(&call->session, session_unref);
	call->session = conversation_add(call->caller->conversation, call->caller->workspace,
	                                 call->caller->idle_ms, false);
	set_name(call);
	g_string_printf(call->text, "Session: %s", call->session->handle);
	return true;
}

static bool list_sessions(ToolCall *call, GError **error)
{
	g_autoptr(GPtrArray) sessions = conversation_list(call->caller->conversation);
	g_autoptr(Session) current = conversation_find(call->caller->conversation, NULL);

	/* Listing is no use of the current session, and must not keep it from being idle. */
	g_clear_pointer(&call->session, session_unref);
	for (guint i = 0; i < sessions->len; i++) {
		Session *session = sessions->pdata[i];
		LOCKED(&session->lock);

		start_line(call->text);
		g_string_append_printf(call->text, "%s \"%s\", %u pages%s", session->handle,
		                       session->name ? session->name : "", session->pages->len,
		                       session == current ? " (current)" : "");
	}
	if (!sessions->len)
		g_string_assign(call->text, "No sessions.");
	return true;
}

static bool rename_session(ToolCall *call, GError **error)
{
	if (!need_session(call, error) ||
	    !(arg_json(call, "name").data || task_fail(error, "rename needs `name`.")))
		return false;
	set_name(call);
	g_string_assign(call->text, "Renamed.");
	return true;
}

static bool release_session(ToolCall *call, GError **error)
{
	if (!need_session(call, error) || !tool_check_holder(call, error))
		return false;
	conversation_end(call->caller->conversation, call->session, false);
	g_string_assign(call->text, "Released.");
	return true;
}

bool tool_close(ToolCall *call, GError **error)
{
	if (!tool_check_holder(call, error))
		return false;
	if (call->session)
		conversation_end(call->caller->conversation, call->session, true);
	shots_remove_live(call->caller->workspace);
	g_string_assign(call->text, call->session ? "Closed." : "There was no session to close.");
	return true;
}

/* Calls `visit` for each tab that no session has. */
static bool visit_user_tabs(ToolCall *call,
                            void (*visit)(ToolCall *call, const char *id, const char *context, Span info),
                            GError **error)
{
	Host *host = call->caller->host;

	if (holder_of(call->caller->conversation->registry, NULL) == HOLDER_USER)
		return task_fail(error, TASK_TAKEN_OVER);
	if (host->unseen && !g_atomic_int_get(&host->panel_port))
		return true;

	g_autoptr(Cdp) cdp = host->connect(host, error);
	g_autoptr(CdpCall) contexts =
		cdp ? cdp_call(cdp, NULL, "Target.getBrowserContexts", NULL, error) : NULL;
	g_autoptr(CdpCall) targets = contexts ? cdp_call(cdp, NULL, "Target.getTargets", NULL, error) : NULL;

	JSON_FOR_EACH(info, targets ? cdp_result(targets, "targetInfos") : SPAN_NONE) {
		g_autofree char *id = json_dup(json_get(info, "targetId"));

		g_autofree char *context = json_dup(json_get(info, "browserContextId"));

		if (id && context && json_is(json_get(info, "type"), "page") &&
		    !registry_has_tab(call->caller->conversation->registry, id))
			visit(call, id,
			      json_is(cdp_result(contexts, "defaultBrowserContextId"), context)
			              ? CONTEXT_DEFAULT
			              : context,
			      info);
	}
	return targets != NULL;
}

static void list_tab(ToolCall *call, const char *id, const char *context, Span info)
{
	g_autofree char *url = page_quote(json_get(info, "url"), URL_MAX_BYTES),
			*title = page_quote(json_get(info, "title"), NAME_MAX_BYTES);

	start_line(call->text);
	g_string_append_printf(call->text, "%s %s \"%s\"", id, url, title);
}

static bool list_user_tabs(ToolCall *call, GError **error)
{
	bool listed = visit_user_tabs(call, list_tab, error);

	if (!call->text->len)
		g_string_assign(call->text, "The user has no tabs here.");
	return listed;
}

/* Keeps the id and the context of the tab to attach in the call's text. For attach_current that is the user's
 * own tab that is in front, or else their first. A frozen one does not say. */
static void consider_tab(ToolCall *call, const char *id, const char *context, Span info)
{
	Host *host = call->caller->host;
	g_autoptr(Cdp) cdp =
		json_is(arg_json(call, "action"), "attach_current") ? host->connect(host, NULL) : NULL;
	bool has_one = call->text->len > 0;

	if (cdp ? *context || (has_one && !page_is_in_front(cdp, id)) : !json_is(arg_json(call, "tab"), id))
		return;
	g_string_printf(call->text, "%s %s", id, context);
}

static bool attach_tab(ToolCall *call, GError **error)
{
	if (!sentry_check_borrowing(caller_sentry(call->caller), error))
		return false;
	if (json_is(arg_json(call, "action"), "attach") && !arg_json(call, "tab").data)
		return task_fail(error, "attach needs `tab`, an id from user_tabs.");
	if (!visit_user_tabs(call, consider_tab, error))
		return false;

	g_auto(GStrv) chosen = g_strsplit(call->text->str, " ", 2);

	if (!chosen[0])
		return task_fail(error,
		                 "That tab was not found. user_tabs lists those that can be attached.");
	create_session(call, NULL);
	call->page = session_borrow_tab(call->session, &call->task, chosen[0], chosen[1], error);
	if (!call->page)
		conversation_end(call->caller->conversation, call->session, false);
	return call->page != NULL;
}

bool tool_session(ToolCall *call, GError **error)
{
	static const struct {
		const char *name;
		bool (*run)(ToolCall *call, GError **error);
	} actions[] = {
		{ "create", create_session }, { "list", list_sessions },
		{ "rename", rename_session }, { "release", release_session },
		{ "close", tool_close },      { "user_tabs", list_user_tabs },
		{ "attach", attach_tab },     { "attach_current", attach_tab },
	};
	size_t chosen = 0;

	while (chosen < G_N_ELEMENTS(actions) - 1 && !json_is(arg_json(call, "action"), actions[chosen].name))
		chosen++;
	return actions[chosen].run(call, error);
}

bool tool_new_page(ToolCall *call, GError **error)
{
	const char *url = arg_text(call, "url");
	guint index = 0;

	call->caller->host->catch_up(call->caller->host, call->caller->host->ask_news(call->caller->host));
	call->page = session_open_page(call->session, &call->task, arg_flag(call, "isolated"), error);
	if (!call->page)
		return false;
	g_mutex_lock(&call->session->lock);
	g_ptr_array_find(call->session->pages, call->page, &index);
	g_mutex_unlock(&call->session->lock);
	g_string_printf(call->text, "Opened page %u.%s", index, url ? "\n" : "");
	return !url || navigate_to(call, url, error);
}

/* With the session's lock held. */
static void describe_page(const Session *session, guint index, GString *text)
{
	const Page *page = session->pages->pdata[index];
	guint context = 0;

	g_ptr_array_find_with_equal_func(session->contexts, page->context, g_str_equal, &context);
	start_line(text);
	g_string_append_printf(text, "%u: %s \"%s\"%s%s", index, page->url, page->title,
	                       context ? " (isolated)" : "", page == session->current ? " (current)" : "");
}

bool tool_list_pages(ToolCall *call, GError **error)
{
	if (call->session) {
		session_refresh_titles(call->session);

		LOCKED(&call->session->lock);

		for (guint i = 0; i < call->session->pages->len; i++)
			describe_page(call->session, i, call->text);
	}
	if (!call->text->len)
		g_string_assign(call->text, "No pages.");
	return true;
}

/* With the session's lock held. */
static Page *chosen_page(const ToolCall *call, guint *index, GError **error)
{
	const GPtrArray *pages = call->session->pages;
	bool found = arg_json(call, "index").data
	                     ? arg_number(call, "index", 0) < pages->len
	                     : g_ptr_array_find(call->session->pages, call->session->current, index);

	if (!found) {
		task_fail(error,
		          "There is no page with that index: this session has %u. browser_list_pages shows "
		          "them.",
		          pages->len);
		return NULL;
	}
	*index = (guint)arg_number(call, "index", *index);
	return pages->pdata[*index];
}

bool tool_switch_page(ToolCall *call, GError **error)
{
	if (!need_session(call, error))
		return false;

	LOCKED(&call->session->lock);
	guint index = 0;
	Page *page = chosen_page(call, &index, error);

	if (!page)
		return false;
	session_make_current(call->session, page);
	page->told_moves = page->moves;
	describe_page(call->session, index, call->text);
	return true;
}

static bool close_page(ToolCall *call, GError **error)
{
	LOCKED(&call->session->lock);
	guint index = 0;
	Page *page = chosen_page(call, &index, error);

	if (!page || !(call->session->pages->len > 1 ||
	               task_fail(error, "That is the session's last page. Use browser_close.")))
		return false;
	page_let_go(page, true);
	session_forget_page(call->session, page);
	g_string_printf(call->text, "Closed page %u.", index);
	if (g_ptr_array_find(call->session->pages, call->session->current, &index))
		describe_page(call->session, index, call->text);
	return true;
}

bool tool_close_page(ToolCall *call, GError **error)
{
	if (!need_session(call, error))
		return false;
	/* Its sessionStorage goes with it. */
	call->caller->host->checkpoint(call->caller->host, NULL);
	return close_page(call, error);
}
