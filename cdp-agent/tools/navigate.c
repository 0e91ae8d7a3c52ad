#include "cdp-agent/tools/handlers.h"

#include "cdp-agent/guard/address.h"

#define POLL_US 30000
#define TITLE_MAX_BYTES 200

/* For a move in history to begin. */
#define START_MS 1000

static bool tell_place(ToolCall *call)
{
	Page *page = call->page;

	call->owes_kit = call->tool->needs <= NEEDS_ANY_PAGE;

	g_autoptr(CdpCall) read =
		page_call(page, &call->task, "Runtime.evaluate",
	                  jsonc_object("expression", jsonc_string("document.title"), NULL), NULL);
	g_autofree char *title =
		page_quote(read ? json_get(cdp_result(read, "result"), "value") : SPAN_NONE, TITLE_MAX_BYTES);
	LOCKED(&call->session->lock);

	g_string_append_printf(call->text, "URL: %s\n", page->url);
	if (page->status)
		g_string_append_printf(call->text, "Status: %d\n", page->status);
	g_string_append_printf(call->text, "Title: %s", title);
	page->told_moves = page->moves;
	return true;
}

static PageMark begin(ToolCall *call)
{
	PageMark mark = page_mark(call->page);
	LOCKED(&call->session->lock);

	/* Going elsewhere dismisses a dialog, and mends a crash. */
	if (call->page->dialog)
		cdp_post(call->page->cdp, call->page->channel, "Page.handleJavaScriptDialog",
		         jsonc_object("accept", json_object_new_boolean(false), NULL));
	g_clear_pointer(&call->page->dialog, g_free);
	call->page->crashed = false;
	call->page->status = 0;
	call->page->start_due = deadline_in(START_MS);
	return mark;
}

static bool is_open(Page *page, void *unused)
{
	return !page->closed;
}

/* A page also settles by closing, which a click may mean to bring about, but a navigation does not. */
static bool arrive(ToolCall *call, PageMark *mark, GError **error)
{
	return page_settle(call->page, &call->task, mark, error) &&
	       page_wait(call->page, &call->task, is_open, NULL, error);
}

bool navigate_to(ToolCall *call, const char *typed, GError **error)
{
	g_autofree char *url = address_check(call->caller, typed, error);

	if (!url)
		return false;
	if (g_strcmp0(g_uri_peek_scheme(url), "file") == 0)
		page_guard_files(call->page);

	PageMark mark = begin(call);
	g_autoptr(CdpCall) reply = page_call(call->page, &call->task, "Page.navigate",
	                                     jsonc_object("url", jsonc_string(url), NULL), error);

	if (!reply || !arrive(call, &mark, error))
		return false;

	g_autofree char *failure = json_dup(cdp_result(reply, "errorText"));

	/* An error status with no body is the site's answer like any other. */
	if (failure && !span_is(cdp_result(reply, "isDownload"), "true") &&
	    !g_str_equal(failure, "net::ERR_HTTP_RESPONSE_CODE_FAILURE"))
		return task_fail(error, "The page did not load: %s. Check the address, or try again later.",
		                 failure);
	return tell_place(call);
}

static bool step_in_history(ToolCall *call, int step, GError **error)
{
	g_autoptr(CdpCall) history =
		page_call(call->page, &call->task, "Page.getNavigationHistory", NULL, error);
	Span entry = history ? page_history_entry(history, step, error) : SPAN_NONE;
	g_autofree char *url = json_dup(json_get(entry, "url"));

	return entry.data && address_check_landing(call->caller, url ? url : "", error) &&
	       page_do(call->page, &call->task, "Page.navigateToHistoryEntry",
	               jsonc_object("entryId", jsonc_raw(json_get(entry, "id")), NULL), error);
}

bool tool_navigate(ToolCall *call, GError **error)
{
	const char *history = arg_text(call, "history");

	if (!history)
		return navigate_to(call, arg_text(call, "url"), error);

	PageMark mark = begin(call);

	return (g_str_equal(history, "reload")
	                ? page_do(call->page, &call->task, "Page.reload", NULL, error)
	                : step_in_history(call, g_str_equal(history, "back") ? -1 : 1, error)) &&
	       arrive(call, &mark, error) && tell_place(call);
}

static bool is_at(Page *page, void *part)
{
	return strstr(page->url, part) && (!page->loading || page->load_due);
}

static bool await_element(ToolCall *call, GError **error)
{
	const char *text = arg_text(call, "text"), *wanted = text ? text : arg_text(call, "selector");
	Element found;

	for (; element_search(call->page, &call->task, text ? "hasText" : "find", wanted, &found, error);
	     g_usleep(POLL_US))
		if (found.frame || !task_check(&call->task, error))
			return found.frame != NULL;
	return false;
}

bool tool_wait(ToolCall *call, GError **error)
{
	const char *url = arg_text(call, "url");

	g_string_assign(call->text, "It is there.");
	if (url ? page_wait(call->page, &call->task, is_at, (void *)url, error) : await_element(call, error))
		return true;
	g_prefix_error(error, "It did not appear. ");
	return false;
}
