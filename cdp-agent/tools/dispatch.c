#include "cdp-agent/tools/dispatch.h"

#include "cdp-agent/guard/address.h"
#include "cdp-agent/guard/challenge.h"
#include "cdp-agent/guard/consent.h"
#include "cdp-agent/guard/holder.h"
#include "cdp-agent/session/frame.h"

#define KIT_PATIENCE_MS 200

static bool takes_turns(const ToolCall *call)
{
	return call->tool->needs <= NEEDS_ANY_PAGE;
}

/* Only the caller's own conversation is searched, so another's session is one that does not exist. */
static bool find_session(ToolCall *call, GError **error)
{
	const Caller *caller = call->caller;
	const char *handle = arg_text(call, "session");

	if (!handle && call->tool->needs != NEEDS_NOTHING)
		call->session =
			conversation_add(caller->conversation, caller->workspace, caller->idle_ms, true);
	else
		call->session = conversation_find(caller->conversation, handle);
	return call->session || !handle ||
	       task_fail(error,
	                 "That session was not found. browser_session lists this conversation's sessions.");
}

ToolCall *dispatch_accept(Caller *caller, const Tool *tool, Span arguments)
{
	ToolCall *call = g_new(ToolCall, 1);

	*call = (ToolCall){ .tool = tool,
		            .caller = caller,
		            .task = { deadline_in(caller->timeout_ms), caller->timeout_ms, false, NULL },
		            .text = g_string_new(NULL),
		            .strings = g_ptr_array_new_with_free_func(g_free) };
	buffer_add(&call->arguments, json_is_unset(arguments) ? span_of("{}") : arguments);
	if (tool_check_arguments(tool, buffer_span(&call->arguments), &call->refusal) &&
	    find_session(call, &call->refusal) && takes_turns(call))
		session_join(call->session, &call->task);
	return call;
}

static bool guard_consent(ToolCall *call, GError **error)
{
	return consent_check(call->caller, &call->task, error);
}

static bool guard_acceptance(ToolCall *call, GError **error)
{
	if (call->refusal)
		g_propagate_error(error, g_error_copy(call->refusal));
	return !call->refusal;
}

static bool guard_policy(ToolCall *call, GError **error)
{
	const char *const *denied = (const char *const *)call->caller->denied;

	return !denied || !(g_strv_contains(denied, "all") || g_strv_contains(denied, call->tool->name)) ||
	       task_fail(error,
	                 "%s is denied here by policy (--deny). Do not try another way; tell the user.",
	                 call->tool->name);
}

static bool uses_pages(const ToolCall *call)
{
	return call->tool->needs != NEEDS_NOTHING && !call->tool->while_held;
}

/* From here on, a takeover also ends the call. */
static bool guard_holder(ToolCall *call, GError **error)
{
	if (uses_pages(call))
		g_atomic_pointer_set(&call->task.sway, &call->session->sway);
	return call->tool->while_held || tool_check_holder(call, error);
}

/* Before a browser is started for it. */
static bool guard_address(ToolCall *call, GError **error)
{
	const char *url = g_str_equal(call->tool->name, "browser_wait") ? NULL : arg_text(call, "url");
	g_autofree char *checked = url ? address_check(call->caller, url, error) : NULL;

	return !url || checked;
}

static bool await_turn(ToolCall *call, GError **error)
{
	return !takes_turns(call) || session_await_turn(call->session, &call->task, error);
}

/* What a guard has stopped since the last call is no failure of this one, nor is a yes from then meant for
 * it. */
static bool await_answers(ToolCall *call, GError **error)
{
	Session *session = call->session;

	if (!uses_pages(call) || !session_await_answers(session, &call->task, error))
		return !uses_pages(call);

	g_autofree char *refusal = session_take_refusal(session);
	LOCKED(&session->lock);

	if (refusal)
		session_notice(session, "%s", refusal);
	if (!call->tool->read_only)
		g_clear_pointer(&session->pass, g_free);
	return true;
}

static bool guard_look(ToolCall *call, GError **error)
{
	return !uses_pages(call) || (call->tool->read_only && !call->tool->looks) ||
	       holder_check_look(call->session, call->tool->looks, error);
}

static bool take_page(ToolCall *call, GError **error)
{
	if (!takes_turns(call))
		return true;
	if (!call->tool->read_only)
		call->ticket = call->caller->host->ask_news(call->caller->host);
	if (!call->tool->read_only && !call->tool->aims_first)
		tool_catch_up(call);
	call->page = session_page(call->session, &call->task, error);
	return call->page != NULL;
}

static bool guard_page(ToolCall *call, GError **error)
{
	if (call->tool->needs != NEEDS_PAGE)
		return true;

	LOCKED(&call->session->lock);

	if (call->page->dialog)
		return task_fail(error, "A dialog is open: %s. Answer it with browser_dialog.",
		                 call->page->dialog);
	return address_check_landing(call->caller, call->page->url, error);
}

static bool (*const guards[])(ToolCall *call, GError **error) = {
	guard_consent, guard_acceptance, guard_policy, guard_holder, guard_address,
	await_turn,    await_answers,    guard_look,   take_page,    guard_page
};

/* A new token must be stored before the reply, since another run's turn may follow. A click that made no
 * request got none. */
static void checkpoint(ToolCall *call)
{
	Host *host = call->caller->host;

	g_mutex_lock(&call->session->lock);

	bool must_wait = call->session->stirred || !call->tool->is_input;
	const GPtrArray *contexts = call->session->contexts;
	g_autofree char *own =
		contexts->len && !call->session->borrowed ? g_strdup(contexts->pdata[0]) : NULL;

	call->session->stirred = false;
	g_mutex_unlock(&call->session->lock);
	if (must_wait)
		host->checkpoint(host, own);
	call->owes_checkpoint = !must_wait;
}

/* Where the page is now, and what it shows. A tool that only reads tells of it in a notice. */
static bool guard_landing(ToolCall *call, const PageMark *before, GError **error)
{
	g_mutex_lock(&call->session->lock);

	bool has_moved = call->page->moves != before->moves && !call->page->closed;
	bool may_stay = !has_moved || address_check_landing(call->caller, call->page->url, error);

	g_mutex_unlock(&call->session->lock);
	return may_stay &&
	       (!(has_moved || call->tool->looks) || challenge_check(call->page, &call->task, error));
}

/* Replaces the failure if a guard is its cause. */
static void guard_outcome(ToolCall *call, const PageMark *before, GError **failure)
{
	g_autoptr(GError) trouble = NULL;

	if (!*failure)
		session_await_answers(call->session, &call->task, failure);

	g_autofree char *refusal = session_take_refusal(call->session);

	if (refusal)
		task_fail(&trouble, "%s", refusal);
	else if (!*failure)
		guard_landing(call, before, &trouble);
	if (trouble && call->tool->read_only) {
		LOCKED(&call->session->lock);

		session_notice(call->session, "%s", trouble->message);
	} else if (trouble) {
		g_clear_error(failure);
		*failure = g_steal_pointer(&trouble);
	}
}

static bool carry_out(ToolCall *call, GError **error)
{
	g_autoptr(GError) failure = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(guards); i++)
		if (!guards[i](call, error))
			return false;

	PageMark before = call->page ? page_mark(call->page) : (PageMark){ 0 };

	call->tool->run(call, &failure);
	if (call->page && uses_pages(call))
		guard_outcome(call, &before, &failure);
	if (call->page && takes_turns(call) && g_error_matches(failure, TASK_ERROR, TASK_ERROR_GAVE_UP))
		page_recover(call->page);
	if (call->page && !call->tool->read_only)
		checkpoint(call);

	/* An action that opens a dialog has worked, and the notice tells of it. */
	if (!failure || (!call->tool->read_only && g_error_matches(failure, TASK_ERROR, TASK_ERROR_DIALOG)))
		return true;
	g_propagate_error(error, g_steal_pointer(&failure));
	return false;
}

static json_object *result_of(ToolCall *call, bool failed)
{
	GString *text = call->text;

	if (text->len > REPLY_MAX_BYTES)
		g_string_truncate(
			text,
			(size_t)(g_utf8_find_prev_char(text->str, text->str + REPLY_MAX_BYTES) - text->str));

	json_object *content = jsonc_array_of(
		jsonc_object("type", jsonc_string("text"), "text", jsonc_string(text->str), NULL));

	if (call->image)
		json_object_array_add(content, jsonc_object("type", jsonc_string("image"), "mimeType",
		                                            jsonc_string("image/png"), "data",
		                                            jsonc_string(call->image), NULL));
	return jsonc_object("content", content, "isError", failed ? json_object_new_boolean(true) : NULL,
	                    NULL);
}

json_object *dispatch_run(ToolCall *call)
{
	g_autoptr(GError) error = NULL;

	if (!carry_out(call, &error))
		g_string_assign(call->text, error->message);

	/* Input says little of its own, and must be quick. */
	bool may_read_page = call->page && takes_turns(call) && !call->tool->is_input &&
	                     !g_error_matches(error, TASK_ERROR, TASK_ERROR_GAVE_UP);

	if (call->session) {
		/* No one reads the reply to a call that was cancelled. */
		if (!g_atomic_int_get(&call->task.cancelled))
			session_take_notices(call->session, call->text);
		if (may_read_page)
			mask_read_page(caller_sentry(call->caller)->mask, call->page, call->text);
		if (!call->owes_kit)
			session_leave(call->session, &call->task);
	}

	g_autofree char *trouble =
		call->tool->read_only ? NULL : call->caller->host->why_unsaved(call->caller->host);

	if (trouble)
		g_string_append_printf(call->text,
		                       "\nNot saved: new logins wait in the work folder, because %s. Tell "
		                       "the user if this goes on.",
		                       trouble);
	tool_mask(call, call->text);
	return result_of(call, error != NULL);
}

void dispatch_free(ToolCall *call)
{
	if (call->owes_kit) {
		frame_of_page(call->page, &(Task){ .deadline = deadline_in(KIT_PATIENCE_MS) }, NULL);
		session_leave(call->session, &call->task);
	}
	if (call->owes_checkpoint)
		call->caller->host->checkpoint_soon(call->caller->host);
	g_clear_pointer(&call->page, page_unref);
	g_clear_pointer(&call->session, session_unref);
	g_clear_error(&call->refusal);
	g_ptr_array_unref(call->strings);
	g_string_free(call->text, TRUE);
	buffer_clear(&call->arguments);
	g_free(call->image);
	g_free(call);
}
