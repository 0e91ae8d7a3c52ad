#include "cdp-agent/cli/settings.h"

#include "cdp-agent/cdp/dial.h"

#include <sodium.h>
#include <stdlib.h>

/* In the order in which they are preferred. */
static const struct {
	const char *variable;
	bool is_file, is_internal;
} sources[] = {
	{ "AUTHSTATE_RUN_TOKEN_FILE", true, false },
	{ "AUTHSTATE_RUN_TOKEN", false, false },
	{ "AUTHSTATE_TOKEN_FILE", true, true },
	{ "AUTHSTATE_TOKEN", false, true },
};

static char *take_variable(const char *name)
{
	char *value = getenv(name), *copy = value && *value ? g_strdup(value) : NULL;

	/* /proc shows the bytes that the process was started with, whatever is unset later. */
	if (value)
		sodium_memzero(value, strlen(value));
	g_unsetenv(name);
	return copy;
}

static void *take_tokens(void *unused)
{
	static char *values[G_N_ELEMENTS(sources)];

	for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
		values[i] = take_variable(sources[i].variable);
	g_free(take_variable("AUTHSTATE_DATABASE_URL"));
	return values;
}

static char **tokens(void)
{
	static GOnce once = G_ONCE_INIT;

	return g_once(&once, take_tokens, NULL);
}

bool settings_credential(TokenNeed need, Credential *credential, GError **error)
{
	bool has_any = false;

	for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
		const char *value = tokens()[i];

		has_any |= value != NULL;
		if (!value || (need == TOKEN_INTERNAL && !sources[i].is_internal))
			continue;
		*credential = (Credential){ sources[i].variable, sources[i].is_file ? NULL : value,
			                    sources[i].is_file ? value : NULL, sources[i].is_internal };
		return true;
	}
	if (has_any)
		return problem_set(error, PROBLEM_FORBIDDEN,
		                   "a run token cannot do this; set AUTHSTATE_TOKEN to the internal token");
	return command_misuse(error, "set AUTHSTATE_TOKEN%s",
	                      need == TOKEN_INTERNAL ? "" : " or AUTHSTATE_RUN_TOKEN");
}

bool settings_has_run_token(void)
{
	Credential credential = { 0 };

	return settings_credential(TOKEN_ANY, &credential, NULL) && !credential.is_internal;
}

bool settings_owner(const Settings *settings, TokenNeed need, Owner *owner, GError **error)
{
	Credential credential = { 0 };

	if (!settings_credential(need, &credential, error))
		return false;
	for (OwnerPart part = 0; part < OWNER_PARTS; part++) {
		if (settings->names[part] && !owner_name_is_valid(settings->names[part]))
			return command_misuse(error, "--%s must be " OWNER_RULE, owner_parts[part].word);
		owner->names[part] =
			settings->names[part] ? g_strstrip(g_strdup(settings->names[part])) : NULL;
	}
	if (!credential.is_internal)
		return true;
	owner_fill_defaults(owner);
	return owner->names[OWNER_USER] || command_misuse(error, "give --user or set AUTHSTATE_USER");
}

Client *settings_client(const Settings *settings, TokenNeed need, const Owner *owner, GError **error)
{
	Credential credential = { 0 };

	if (settings->run_id && !label_is_valid(settings->run_id)) {
		command_misuse(error, "--run-id must be " LABEL_RULE);
		return NULL;
	}
	return settings_credential(need, &credential, error)
	               ? client_new(settings->url, credential, owner, settings->run_id, error)
	               : NULL;
}

GStrv settings_child_environment(void)
{
	static const char *const withheld[] = {
		"AUTHSTATE_KEY_FILE",           "CHROME_USER_DATA_DIR",  "CHROME_CONFIG_HOME",
		"AGENT_BROWSER_PROFILE",        "AGENT_BROWSER_SESSION", "AGENT_BROWSER_SESSION_NAME",
		"AGENT_BROWSER_STATE",          "AGENT_BROWSER_RESTORE", "PLAYWRIGHT_MCP_USER_DATA_DIR",
		"PLAYWRIGHT_MCP_STORAGE_STATE",
	};

	tokens();

	GStrv environment = g_get_environ();

	for (size_t i = 0; i < G_N_ELEMENTS(withheld); i++)
		environment = g_environ_unsetenv(environment, withheld[i]);
	return environment;
}

bool settings_sites(const Settings *settings, Sites **sites, GError **error)
{
	for (char **name = settings->sites; name && *name; name++) {
		g_autofree char *quoted = problem_quote(span_of(*name));

		if (!*sites)
			*sites = sites_new();
		if (!sites_add(*sites, span_of(*name), 1))
			return command_misuse(error, "--site must be " SITE_RULE ", not '%s'", quoted);
	}
	return true;
}

bool settings_leftovers(const Settings *settings, Leftovers *leftovers, GError **error)
{
	*leftovers = settings->adopt ? LEFTOVERS_ADOPT : settings->wipe ? LEFTOVERS_WIPE : LEFTOVERS_KEEP;
	return !(settings->adopt && settings->wipe) ||
	       command_misuse(error, "give --adopt or --wipe, not both");
}

Carriage settings_carriage(const Settings *settings, Work *work)
{
	work->unsaved |= settings->session_storage && !work->session_storage;
	work->session_storage |= settings->session_storage;
	return (Carriage){ settings->database_max_bytes, work->session_storage };
}

GUri *settings_cdp(const Settings *settings, GError **error)
{
	return dial_parse(settings->cdp ? settings->cdp : CDP_DEFAULT, error);
}

gint64 settings_wait_ms(const Settings *settings, gint64 default_s)
{
	return (settings->wait_s < 0 ? default_s : settings->wait_s) * 1000;
}
