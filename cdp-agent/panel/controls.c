#include "cdp-agent/panel/controls.h"

#include "cdp-agent/guard/address.h"
#include "cdp-agent/guard/holder.h"
#include "cdp-agent/session/page.h"

#define MAX_MEMBERS 10
#define CLICK_MS 200

typedef struct Control Control;

typedef struct {
	const Control *control;
	Cast *cast;
	Session *session; /* or NULL */
	Span message;
} Act;

struct Control {
	const char *name;
	bool (*apply)(const Act *act, GError **error);
	const char *method;
	const char *members[MAX_MEMBERS]; /* of the message, which are the method's parameters too */
};

static json_object *params_of(const Act *act)
{
	json_object *params = json_object_new_object();

	for (const char *const *name = act->control->members; *name; name++)
		if (!json_is_unset(json_get(act->message, *name)))
			json_object_object_add(params, *name, jsonc_raw(json_get(act->message, *name)));
	return params;
}

/* No reply is waited for: a page that is busy, or has a dialog open, must not hold up the panel. */
static bool pass_on(const Act *act, GError **error)
{
	cdp_post(act->cast->cdp, act->cast->channel, act->control->method, params_of(act));
	return true;
}

/* A click may move the focus to a frame in another process, and a key right behind it would be lost. */
static bool point(const Act *act, GError **error)
{
	g_autoptr(CdpCall) call =
		cdp_send(act->cast->cdp, act->cast->channel, act->control->method, params_of(act));

	if (json_is(json_get(act->message, "type"), "mouseReleased"))
		cdp_wait(call, deadline_in(CLICK_MS), NULL);
	return true;
}

static bool answer_dialog(const Act *act, GError **error)
{
	g_autofree char *channel = act->session ? scene_dialog_channel(act->session, act->cast->tab) : NULL;

	cdp_post(act->cast->cdp, channel ? channel : act->cast->channel, act->control->method,
	         params_of(act));
	return true;
}

static bool go(const Act *act, GError **error)
{
	g_autofree char *typed = json_dup(json_get(act->message, "url"));
	g_autofree char *url = address_for_person(typed ? typed : "");

	if (!url)
		return task_fail(error, "Only http and https addresses can be opened here.");
	cdp_post(act->cast->cdp, act->cast->channel, act->control->method,
	         jsonc_object("url", jsonc_string(url), NULL));
	return true;
}

static bool step_in_history(const Act *act, GError **error)
{
	const Cast *cast = act->cast;
	int step = g_str_equal(act->control->name, "back") ? -1 : 1;
	g_autoptr(CdpCall) history =
		cdp_call(cast->cdp, cast->channel, "Page.getNavigationHistory", NULL, error);
	Span entry = history ? page_history_entry(history, step, error) : SPAN_NONE;

	if (entry.data)
		cdp_post(cast->cdp, cast->channel, act->control->method,
		         jsonc_object("entryId", jsonc_raw(json_get(entry, "id")), NULL));
	return entry.data != NULL;
}

static bool close_tab(const Act *act, GError **error)
{
	cdp_post(act->cast->cdp, NULL, act->control->method,
	         jsonc_object("targetId", jsonc_string(act->cast->tab), NULL));
	return true;
}

static const Control controls[] = {
	{ "key",
	  pass_on,
	  "Input.dispatchKeyEvent",
	  { "type", "key", "code", "text", "modifiers", "windowsVirtualKeyCode", "location", "autoRepeat" } },
	{ "mouse",
	  point,
	  "Input.dispatchMouseEvent",
	  { "type", "x", "y", "button", "buttons", "clickCount", "modifiers", "deltaX", "deltaY" } },
	{ "insert", pass_on, "Input.insertText", { "text" } },
	{ "compose", pass_on, "Input.imeSetComposition", { "text", "selectionStart", "selectionEnd" } },
	{ "dialog", answer_dialog, "Page.handleJavaScriptDialog", { "accept", "promptText" } },
	{ "reload", pass_on, .method = "Page.reload" },
	{ "go", go, .method = "Page.navigate" },
	{ "back", step_in_history, .method = "Page.navigateToHistoryEntry" },
	{ "forward", step_in_history, .method = "Page.navigateToHistoryEntry" },
	{ "close", close_tab, .method = "Target.closeTarget" },
};

bool controls_apply(Registry *registry, Cast *cast, Span message, GError **error)
{
	if (!cast)
		return task_fail(error, "No tab is being shown.");

	g_autoptr(Session) session = scene_session_of_tab(registry, cast->tab);

	if (holder_of(registry, session) != HOLDER_USER)
		return task_fail(error, "The agent has this tab. Take over first.");
	for (size_t i = 0; i < G_N_ELEMENTS(controls); i++)
		if (json_is(json_get(message, "do"), controls[i].name))
			return controls[i].apply(&(Act){ &controls[i], cast, session, message }, error);
	return task_fail(error, "There is no such command.");
}
