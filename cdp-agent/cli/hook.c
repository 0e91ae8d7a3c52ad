/* Claude Code and the Agent SDK call this around every tool, so it decides first whether there is anything to
 * do. */
#include "cdp-agent/cli/commands.h"

#include "cdp-agent/cli/steps.h"
#include "cdp-agent/session/task.h"

#define EVENT_MAX_BYTES ((size_t)256 * 1024 * 1024)
#define WAIT_S 5

typedef struct {
	Span name, tool, input;
} Event;

typedef enum {
	USE_NONE,
	USE_BROWSER,
	USE_CLOSE /* what is not exported first may be gone afterwards */
} Use;

static bool read_event(Reader *reader, void *target, GError **error)
{
	static const Field fields[] = {
		{ "hook_event_name", shape_string, offsetof(Event, name), true },
		{ "tool_name", shape_string, offsetof(Event, tool), false },
		{ "tool_input", shape_any, offsetof(Event, input), false },
		{ 0 },
	};

	return shape_read(reader, fields, UNKNOWN_IGNORED, target, error);
}

/* The user names the server, so the tools are known by their own names too. */
static Use use_of_mcp_tool(const char *name, Span input)
{
	static const char *const chrome_devtools_tools[] = {
		"click",       "click_at",        "close_page",
		"drag",        "emulate",         "evaluate_script",
		"fill",        "fill_form",       "handle_dialog",
		"hover",       "list_pages",      "navigate_page",
		"new_page",    "press_key",       "resize_page",
		"select_page", "take_screenshot", "take_snapshot",
		"type_text",   "upload_file",     "wait_for",
		NULL,
	};
	const char *tool = g_strrstr(name, "__") + strlen("__");

	if (g_str_equal(tool, "browser_close") || g_str_equal(tool, "close_page") ||
	    (g_str_equal(tool, "browser_tabs") && json_is(json_get(input, "action"), "close")))
		return USE_CLOSE;
	return g_str_has_prefix(tool, "browser_") || g_strv_contains(chrome_devtools_tools, tool) ||
	                       strstr(name, "chrome-devtools") || strstr(name, "chrome_devtools")
	               ? USE_BROWSER
	               : USE_NONE;
}

/* Experimental: a shell command is only searched, not parsed. */
static Use use_of_shell_command(Span input, bool warn)
{
	g_autofree char *command = json_dup(json_get(input, "command"));

	if (!command || !strstr(command, "agent-browser") ||
	    !g_regex_match_simple("(^|[\\s;&|(/`])agent-browser(@\\S+)?(\\s|$)", command, 0, 0))
		return USE_NONE;
	if (warn && g_regex_match_simple("\\s--(profile|session|session-name|state|restore)\\b|\\bstate\\s+"
	                                 "load\\b|AGENT_BROWSER_(PROFILE|SESSION|STATE|RESTORE)",
	                                 command, 0, 0))
		command_say("this agent-browser command picks its own profile, session or state file, whose "
		            "logins are not kept in step");
	return g_regex_match_simple("agent-browser[^;&|]*\\s(close|quit|exit)\\b", command, 0, 0)
	               ? USE_CLOSE
	               : USE_BROWSER;
}

static Use use_of(const Event *event, bool warn)
{
	g_autofree char *tool = json_dup(event->tool);

	if (g_strcmp0(tool, "Bash") == 0)
		return use_of_shell_command(event->input, warn);
	return tool && g_str_has_prefix(tool, "mcp__") ? use_of_mcp_tool(tool, event->input) : USE_NONE;
}

/* Returns false if the event calls for nothing. */
static bool choose_step(const Event *event, OrderType *type)
{
	bool before = json_is(event->name, "PreToolUse");
	Use use = before || json_is(event->name, "PostToolUse") || json_is(event->name, "PostToolUseFailure")
	                  ? use_of(event, before)
	                  : USE_NONE;

	if (json_is(event->name, "SessionStart") || (before && use == USE_BROWSER))
		*type = ORDER_HEAL;
	else if (json_is(event->name, "Stop"))
		*type = ORDER_FINAL;
	else if (use != USE_NONE)
		*type = ORDER_EXPORT;
	else
		return false;
	return true;
}

bool command_hook(void *data, GError **error)
{
	Settings *settings = data;
	g_auto(Buffer) json = { 0 }, report = { 0 };
	Event event = { 0 };
	OrderType type;

	/* What a hook prints is read as instructions, or shown to the model. */
	settings->call.json = false;
	if (!file_read_fd(STDIN_FILENO, "standard input", EVENT_MAX_BYTES, &json, error))
		return false;
	if (!reader_document(buffer_span(&json), READER_MAX_DEPTH, read_event, &event, error)) {
		g_prefix_error(error, "standard input is no hook event: ");
		return false;
	}
	if (!choose_step(&event, &type))
		return true;

	/* A hook runs in whichever folder the agent has moved to. */
	const char *project = g_getenv("CLAUDE_PROJECT_DIR");
	g_autofree char *dir = project && *project ? g_canonicalize_filename(settings->dir, project)
	                                           : g_strdup(settings->dir);

	settings->dir = dir;
	if (!step_take(settings, type, type == ORDER_HEAL ? WAIT_S : 0, &report, error))
		return false;
	if (json_is(event.name, "PreToolUse") && json_is(json_get(buffer_span(&report), "holder"), "user"))
		jsonc_print(jsonc_object("hookSpecificOutput",
		                         jsonc_object("hookEventName", jsonc_raw(event.name),
		                                      "permissionDecision", jsonc_string("deny"),
		                                      "permissionDecisionReason",
		                                      jsonc_string(TASK_TAKEN_OVER), NULL),
		                         NULL));
	if (json_is(event.name, "SessionStart"))
		step_say_skipped(buffer_span(&report));
	return true;
}
