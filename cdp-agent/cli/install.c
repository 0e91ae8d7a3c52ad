/* Registers the MCP server, or the hooks, with a client. */
#include "cdp-agent/cli/commands.h"

#include "cdp-agent/cdp/http.h"
#include "cdp-agent/cdp/script.h"
#include "cdp-agent/cli/install_plan.h"
#include "cdp-agent/cli/run.h"
#include "cdp-agent/guard/allowlist.h"
#include "common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

#define GUIDE "skills/authstate-browser/SKILL.md"
/* A call may first wait five minutes for a person's answer. */
#define ANSWER_WAIT_S 330

/* What the command that is registered makes of its flags. */
typedef struct {
	Settings settings;
	bool is_accepted, has_service;
} Trial;

typedef struct Host Host;

typedef struct {
	const Settings *settings;
	const Host *host;
	char *home;
	const char *moved; /* the host's folder, if its variable names one */
	GStrv words;       /* the command to register */
	Trial trial;
	Credential token;
	Plan *plan;
	json_object *entries; /* for the report */
} Setup;

typedef struct {
	const char *at_home;  /* from the home folder */
	const char *if_moved; /* from the folder that the host's variable names; NULL if it does not move */
} Place;

/* A program that uses MCP servers. */
struct Host {
	const char *name, *title, *variable;
	Place servers, hooks, guide, records;
	const char *section;
	Syntax syntax;
	void (*encode)(Buffer *out, const Setup *setup, json_object *server);
	bool expands_variables;
};

static void setup_clear(Setup *setup)
{
	g_free(setup->home);
	g_strfreev(setup->words);
	g_clear_pointer(&setup->plan, plan_free);
	json_object_put(setup->entries);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Setup, setup_clear)

static const char *variable_value(const char *name)
{
	const char *value = g_getenv(name);

	return value && *value ? value : NULL;
}

static json_object *array_of_texts(const char *const *texts)
{
	json_object *array = json_object_new_array();

	for (; *texts; texts++)
		json_object_array_add(array, jsonc_text(span_of(*texts)));
	return array;
}

static void encode_for_claude(Buffer *out, const Setup *setup, json_object *server)
{
	buffer_printf(out, "{\"type\":\"stdio\",%s", jsonc_span(server).data + 1);
}

/* Codex hands on only the variables that are listed: here those of `run`, those that a window needs, and a
 * token that is not in a file. */
static void encode_for_codex(Buffer *out, const Setup *setup, json_object *server)
{
	const char *const inherited[] = { "AUTHSTATE_DIR",
		                          "AUTHSTATE_CDP",
		                          "AUTHSTATE_RUN_ID",
		                          "AUTHSTATE_CONVERSATION",
		                          "DISPLAY",
		                          "WAYLAND_DISPLAY",
		                          "XAUTHORITY",
		                          "XDG_RUNTIME_DIR",
		                          setup->token.text ? setup->token.variable : NULL,
		                          NULL };

	json_object_object_add(server, "env_vars", array_of_texts(inherited));
	json_object_object_add(server, "tool_timeout_sec",
	                       json_object_new_int64(setup->trial.settings.timeout_s + ANSWER_WAIT_S));
	install_toml_encode(out, setup->host->section, setup->settings->server_name, server);
}

static const Host hosts[] = {
	{ "codex", "Codex", "CODEX_HOME", .servers = { ".codex/config.toml", "config.toml" },
	  .guide = { ".agents/" GUIDE, NULL }, .records = { ".codex/authstate", "authstate" },
	  .section = "mcp_servers", .syntax = install_toml_table, .encode = encode_for_codex },
	{ "claude", "Claude Code", "CLAUDE_CONFIG_DIR", .servers = { ".claude.json", ".claude.json" },
	  .hooks = { ".claude/settings.json", "settings.json" }, .guide = { ".claude/" GUIDE, GUIDE },
	  .records = { ".claude/authstate", "authstate" }, .section = "mcpServers",
	  .syntax = install_json_member, .encode = encode_for_claude, .expands_variables = true },
};

static char *path_of(const Setup *setup, Place place)
{
	g_autofree char *path = setup->moved && place.if_moved
	                                ? g_build_filename(setup->moved, place.if_moved, NULL)
	                                : g_build_filename(setup->home, place.at_home, NULL);

	return g_canonicalize_filename(path, NULL);
}

/* Refuses text that would not reach the command as it is. */
static bool check_text(const Setup *setup, const char *text, GError **error)
{
	g_autofree char *quoted = problem_quote(span_of(text));

	if (!g_utf8_validate(text, -1, NULL))
		return command_misuse(error, "'%s' is not UTF-8, which settings must be", quoted);
	return !setup->host->expands_variables || !g_regex_match_simple("\\$\\{[^}]+\\}", text, 0, 0) ||
	       command_misuse(error, "%s would take the ${...} in '%s' for a variable; give the value itself",
	                      setup->host->title, quoted);
}

static bool put(Setup *setup, const char *label, Place place, Syntax syntax, const Piece *entry,
                GError **error)
{
	static const char *const outcomes[] = { "added", "updated", "unchanged", "edited", "foreign" };
	g_autofree char *path = path_of(setup, place);
	Outcome outcome;

	if (!plan_put(setup->plan, label, path, syntax, entry, &outcome, error))
		return false;
	json_object_array_add(setup->entries,
	                      jsonc_object("entry", jsonc_string(label), "file", jsonc_string(path),
	                                   "outcome", jsonc_string(outcomes[outcome]), NULL));
	return true;
}

static bool pass_on(const Setup *setup, json_object *env, const char *name, const char *value, GError **error)
{
	if (value)
		json_object_object_add(env, name, jsonc_text(span_of(value)));
	return !value || check_text(setup, value, error);
}

static bool put_server(Setup *setup, GError **error)
{
	static const char *const passed_on[] = {
		"AUTHSTATE_URL",      "AUTHSTATE_USER",           "AUTHSTATE_TENANT",    "AUTHSTATE_PROFILE",
		"AUTHSTATE_CHROMIUM", "AUTHSTATE_INDEXED_DB_MAX", "AUTHSTATE_WORKSPACE", "AUTHSTATE_CONSENT",
		"AUTHSTATE_PROXY",    "AUTHSTATE_SECRETS",        ALLOWLIST_VARIABLE
	};
	const Host *host = setup->host;
	const char *name = setup->settings->server_name;
	g_autofree char *label = g_strconcat("server ", name, NULL);
	g_autofree char *token_file =
		setup->token.file ? g_canonicalize_filename(setup->token.file, NULL) : NULL;
	json_object *env = json_object_new_object();
	g_autoptr(json_object) server =
		jsonc_object("command", jsonc_text(span_of(setup->words[0])), "args",
	                     array_of_texts((const char *const *)setup->words + 1), "env", env, NULL);
	g_auto(Buffer) text = { 0 };

	for (size_t i = 0; i < G_N_ELEMENTS(passed_on); i++)
		if (!pass_on(setup, env, passed_on[i], variable_value(passed_on[i]), error))
			return false;
	if (!pass_on(setup, env, setup->token.variable, token_file, error))
		return false;
	host->encode(&text, setup, server);
	return put(setup, label, host->servers, host->syntax,
	           &(Piece){ host->section, name, buffer_span(&text) }, error) &&
	       put(setup, "guide", host->guide, NULL,
	           &(Piece){ .text = span_of(script_text("install_guide.md")) }, error);
}

static bool put_hooks(Setup *setup, GError **error)
{
	static const char *const events[] = { "SessionStart", "PreToolUse", "PostToolUse",
		                              "PostToolUseFailure", "Stop" };
	g_auto(Buffer) command = { 0 };

	for (char **word = setup->words; *word; word++) {
		g_autofree char *quoted = g_shell_quote(*word);

		buffer_printf(&command, "%s%s", command.len ? " " : "",
		              g_regex_match_simple("^[A-Za-z0-9_/.:-]+\\z", *word, 0, 0) ? *word : quoted);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
		g_autofree char *label = g_strconcat("hook ", events[i], NULL);
		g_autoptr(json_object) group = jsonc_object(
			"matcher", jsonc_string(strstr(events[i], "Tool") ? "mcp__.*|Bash" : NULL), "hooks",
			jsonc_array_of(jsonc_object("type", jsonc_string("command"), "command",
		                                    jsonc_text(buffer_span(&command)), NULL)),
			NULL);

		if (!put(setup, label, setup->host->hooks, install_json_hook,
		         &(Piece){ "hooks", events[i], jsonc_span(group) }, error))
			return false;
	}
	return true;
}

static bool try_hook(void *data, GError **error)
{
	Trial *trial = data;
	Leftovers leftovers;

	trial->is_accepted = true;
	return settings_leftovers(&trial->settings, &leftovers, error);
}

static bool try_mcp(void *data, GError **error)
{
	Trial *trial = data;
	const char *url = trial->settings.url;
	g_autoptr(GUri) address =
		url ? http_parse_address(url, (const char *const[]){ "http", "https", NULL }, "--url", error)
		    : NULL;
	Credential token;

	if (url && !address)
		return false;
	trial->settings.dry_run = true;
	trial->has_service = run_has_service(&trial->settings);
	if (trial->has_service && !settings_credential(TOKEN_ANY, &token, NULL))
		return command_misuse(error, "the service needs a token; set AUTHSTATE_RUN_TOKEN_FILE or "
		                             "AUTHSTATE_TOKEN_FILE to the file that holds it");
	return try_hook(trial, error) && command_mcp(trial, error);
}

/* The flags are judged by the command that will get them. */
static bool choose_command(Setup *setup, char **flags, GError **error)
{
	bool is_hook = setup->settings->hooks_only;
	g_autofree char *found = g_find_program_in_path(program_invocation_name);
	g_autofree char *self = found ? g_canonicalize_filename(found, NULL) : g_strdup(cdp_agent.name);
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	const Command *row = cdp_agent.commands;

	while (!g_str_equal(row->name, is_hook ? "hook" : "mcp"))
		row++;
	g_strv_builder_add_many(words, self, row->name, NULL);
	g_strv_builder_addv(words, (const char **)flags + (g_strcmp0(flags[0], "--") == 0));
	setup->words = g_strv_builder_end(words);
	for (char **word = setup->words; *word; word++)
		if (!check_text(setup, *word, error))
			return false;

	Command command = *row;

	command.run = is_hook ? try_hook : try_mcp;
	if (command_call(&cdp_agent, &command, setup->words + 1, &setup->trial.settings.call, error))
		return true;
	g_prefix_error(error, "'%s %s' would not start: ", cdp_agent.name, row->name);
	return false;
}

static bool choose_host(Setup *setup, GError **error)
{
	const Settings *settings = setup->settings;

	for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++)
		if (g_strcmp0(hosts[i].name, settings->call.arguments[0]) == 0)
			setup->host = &hosts[i];
	if (!setup->host) {
		command_misuse(error, "name the client: codex or claude");
		return false;
	}
	if (settings->hooks_only && !setup->host->hooks.at_home)
		return command_misuse(error, "--hooks-only is not for %s", setup->host->title);
	setup->home = g_strdup(settings->home ? settings->home : g_get_home_dir());
	setup->moved = settings->home ? NULL : variable_value(setup->host->variable);
	return g_regex_match_simple("^[A-Za-z0-9_-]{1,32}\\z", settings->server_name, 0, 0) ||
	       command_misuse(error, "--name must be 1 to 32 letters, digits, '-' or '_'");
}

static void advise(const Setup *setup)
{
	const Credential *token = &setup->token;

	if (setup->settings->hooks_only) {
		if (variable_value(ALLOWLIST_VARIABLE))
			command_say(ALLOWLIST_VARIABLE
			            " limits only the tools of 'cdp-agent mcp', not hooks");
	} else if (!setup->trial.has_service) {
		command_say("the browser will have no stored logins; for those, set AUTHSTATE_URL and "
		            "AUTHSTATE_RUN_TOKEN_FILE (or AUTHSTATE_USER and AUTHSTATE_TOKEN_FILE) and run "
		            "this again");
	} else if (token->text) {
		command_say(
			"a token is never written, so %s must be started with %s set; or save the token in "
			"a file of mode 0600, set %s_FILE to its path and run this again",
			setup->host->title, token->variable, token->variable);
	} else if (access(token->file, R_OK) != 0) {
		command_say("the file in %s cannot be read; put the token there before %s uses the browser",
		            token->variable, setup->host->title);
	}
}

static const char *text_in(json_object *object, const char *name)
{
	return json_object_get_string(json_object_object_get(object, name));
}

static void report(const Setup *setup)
{
	for (size_t i = 0; i < json_object_array_length(setup->entries); i++) {
		json_object *entry = json_object_array_get_idx(setup->entries, i);
		const char *label = text_in(entry, "entry"), *file = text_in(entry, "file"),
			   *outcome = text_in(entry, "outcome");

		if (!setup->settings->call.json)
			printf("%-9s  %s in %s\n", outcome, label, file);
		if (g_str_equal(outcome, "updated") && g_str_has_prefix(label, "server"))
			command_say("the %s now has only the flags and variables of this call; repeat any "
			            "guard that you gave it before",
			            label);
		else if (g_str_equal(outcome, "edited"))
			command_say(
				"you have changed the %s in %s, so it is left alone and gets none of these "
				"settings; remove it and run this again to have it written anew",
				label, file);
		else if (g_str_equal(outcome, "foreign"))
			command_say("the %s in %s is your own, so it is left alone; remove it%s and run this "
			            "again",
			            label, file, g_str_has_prefix(label, "server") ? " or give --name," : "");
	}
	advise(setup);
	if (setup->settings->call.json)
		jsonc_print(jsonc_object("client", jsonc_string(setup->host->name), "entries",
		                         json_object_get(setup->entries), NULL));
}

bool command_install(void *data, GError **error)
{
	const Settings *settings = data;
	g_auto(Setup) setup = { .settings = settings, .entries = json_object_new_array() };

	if (!choose_host(&setup, error) || !choose_command(&setup, settings->call.arguments + 1, error))
		return false;
	/* The flags asked for help. */
	if (!setup.trial.is_accepted)
		return true;

	g_autofree char *records = path_of(&setup, setup.host->records);
	g_auto(Fd) turn = open(setup.home, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	/* Two of these at once would each miss the other's entry. */
	if (turn >= 0)
		flock(turn, LOCK_EX);
	settings_credential(TOKEN_ANY, &setup.token, NULL);
	setup.plan = plan_new(records);
	if (!(settings->hooks_only ? put_hooks : put_server)(&setup, error) ||
	    !plan_carry_out(setup.plan, error))
		return false;
	report(&setup);
	return true;
}
