#include "cdp-agent/cli/guards.h"

#include "cdp-agent/cli/commands.h"
#include "cdp-agent/guard/allowlist.h"
#include "cdp-agent/guard/holder.h"
#include "cdp-agent/hub/order.h"
#include "cdp-agent/tools/tool.h"
#include "lib/host.h"

#include <stdio.h>

#define SECRETS_MAX_BYTES ((size_t)1024 * 1024)

/* The index of a word in a list that ends with NULL, in any letter case; or -1. */
static int choice_of(const char *const *choices, const char *word)
{
	for (int i = 0; choices[i]; i++)
		if (g_ascii_strcasecmp(choices[i], word) == 0)
			return i;
	return -1;
}

static bool read_approvals(const Settings *settings, Rules *rules, GError **error)
{
	for (Deed deed = 0; deed < DEED_COUNT; deed++) {
		int choice = choice_of(approval_names, settings->approvals[deed]);

		if (choice < 0)
			return command_misuse(error, "--%s must be allow, ask or deny", deed_names[deed]);
		rules->approvals[deed] = (Approval)choice;
	}
	return true;
}

static bool read_denied(const Settings *settings, Rules *rules, GError **error)
{
	g_autofree char *all = settings->denied ? g_strjoinv(",", settings->denied) : g_strdup("");
	g_autofree char *lower = g_ascii_strdown(all, -1);

	rules->denied = g_strsplit(lower, ",", -1);
	for (char **name = rules->denied; *name; name++) {
		g_autoptr(json_object) json = jsonc_string(g_strstrip(*name));
		g_autofree char *quoted = problem_quote(span_of(*name));

		if (!g_str_equal(*name, "all") && !tool_named(jsonc_span(json)))
			return command_misuse(
				error,
				"--deny takes all, or a tool such as browser_evaluate; there is no '%s'",
				quoted);
	}
	return true;
}

static bool read_proxy(const Settings *settings, Rules *rules, GError **error)
{
	if (!settings->proxy)
		return true;

	g_autofree char *address =
		g_strconcat(strstr(settings->proxy, "://") ? "" : "http://", settings->proxy, NULL);

	rules->proxy = host_canonical_origin(span_of(address));
	return (rules->proxy && g_str_has_prefix(rules->proxy, "http:")) ||
	       command_misuse(error, "--proxy must be http://HOST:PORT, with no password and no path");
}

/* A line may be a secret, or a setting that holds one, and there is no telling which. So it counts as each of
 * these that it matches. */
static const char *const secret_forms[] = {
	/* All of it, but for what cannot be seen. A password may start with a # too, but hardly with a space
	   after it. */
	"(?s)^[\\s\\p{Cf}]*+(?!#(?:\\s|$)|[][{},]*\\s*$)(?<value>.*[^\\s\\p{Cf}])",
	/* As in an environment file, in YAML or in JSON. */
	("^(?:export\\s+|-\\s+)?(?:[A-Za-z_][\\w.-]*(?:\\s*=|:\\s)|\"[^\"]+\"\\s*:)\\s*+"
	 "(?|\"(?<value>.+)\",?|'(?<value>.+)',?|(?![[{]$)(?<value>[^=\"'].*?))(?:\\s+#.*)?$"),
	"://[^\\s:/@]*:(?<value>[^\\s/]+)@",
};

static char *match_form(GPtrArray *forms, guint index, const char *text)
{
	g_autoptr(GMatchInfo) match = NULL;

	return g_regex_match(forms->pdata[index], text, 0, &match) ? g_match_info_fetch_named(match, "value")
	                                                           : NULL;
}

static void add_secrets(GStrvBuilder *secrets, GPtrArray *forms, Span line)
{
	g_autofree char *raw = g_strndup(line.data, line.len), *text = match_form(forms, 0, raw);

	for (guint i = 0; text && i < forms->len; i++) {
		g_autofree char *value = match_form(forms, i, text);

		if (value)
			g_strv_builder_add(secrets, value);
	}
}

static bool read_secrets(const Settings *settings, Rules *rules, GError **error)
{
	g_auto(Buffer) file = { 0 };

	if (!settings->secrets)
		return true;
	if (!file_read(settings->secrets, SECRETS_MAX_BYTES, &file, error))
		return false;

	Span rest = buffer_span(&file);

	if (!g_utf8_validate_len(rest.data, rest.len, NULL))
		return command_misuse(
			error, "--secrets: %s is not UTF-8 text; save it as that, with one secret to a line",
			settings->secrets);

	g_autoptr(GStrvBuilder) secrets = g_strv_builder_new();
	g_autoptr(GPtrArray) forms = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);

	for (size_t i = 0; i < G_N_ELEMENTS(secret_forms); i++)
		g_ptr_array_add(forms, g_regex_new(secret_forms[i], 0, 0, NULL));
	while (rest.len)
		add_secrets(secrets, forms, span_take_line(&rest));
	rules->secrets = g_strv_builder_end(secrets);
	return true;
}

bool guards_read(const Settings *settings, Rules *rules, GError **error)
{
	return allowlist_parse(g_getenv(ALLOWLIST_VARIABLE), &rules->hosts, error) &&
	       read_proxy(settings, rules, error) && read_approvals(settings, rules, error) &&
	       read_denied(settings, rules, error) && read_secrets(settings, rules, error);
}

bool guards_confine(const Settings *settings)
{
	g_auto(GStrv) hosts = NULL;

	return settings->proxy || (allowlist_parse(g_getenv(ALLOWLIST_VARIABLE), &hosts, NULL) && hosts);
}

static bool check_address(GStrv hosts, const char *typed, json_object *verdicts, bool quietly)
{
	g_autofree char *url = g_strconcat(strstr(typed, "://") ? "" : "https://", typed, NULL),
			*origin = host_origin_of_url(url);
	bool allowed = origin && allowlist_has(hosts, host_of(origin));

	json_object_array_add(verdicts, jsonc_object("address", jsonc_string(typed), "allowed",
	                                             json_object_new_boolean(allowed), NULL));
	if (!quietly)
		printf("%s %s\n", allowed ? "allowed" : "refused", typed);
	return allowed;
}

bool command_allowlist(void *data, GError **error)
{
	Settings *settings = data;
	g_auto(GStrv) hosts = NULL;
	char **addresses = settings->call.arguments;

	if (!allowlist_parse(g_getenv(ALLOWLIST_VARIABLE), &hosts, error))
		return false;
	if (settings->tinyproxy && *addresses)
		return command_misuse(error, "give --tinyproxy or addresses, not both");
	if (settings->tinyproxy && !hosts)
		return command_misuse(error, "set " ALLOWLIST_VARIABLE
		                             "; a filter with no lines would refuse every host");

	json_object *verdicts = json_object_new_array();
	g_autofree char *filter = settings->tinyproxy ? allowlist_to_tinyproxy(hosts) : NULL;
	g_autoptr(json_object) report =
		jsonc_object("hosts", jsonc_strings((const char *const *)hosts), "tinyproxy",
	                     jsonc_string(filter), "checked", verdicts, NULL);

	for (char **address = addresses; *address; address++)
		settings->call.exit_status |= !check_address(hosts, *address, verdicts, settings->call.json);
	if (settings->call.json)
		jsonc_print(g_steal_pointer(&report));
	else if (filter)
		fputs(filter, stdout);
	else if (!hosts)
		command_say(ALLOWLIST_VARIABLE " is not set, so every host is allowed");
	else
		for (char **host = hosts; *host && !*addresses; host++)
			printf("%s%s\n", *host + (**host == '.'), **host == '.' ? " and its subdomains" : "");
	return true;
}

bool command_holder(void *data, GError **error)
{
	const Settings *settings = data;
	char **words = settings->call.arguments;
	int choice = words[0] ? choice_of(holder_names, words[0]) : 0;

	if (choice < 0 || (words[0] && words[1]))
		return command_misuse(error, "give user or agent, or nothing to see who has the browser");

	Order order = { .type = !words[0]               ? ORDER_STATUS
		                : choice == HOLDER_USER ? ORDER_TAKE_OVER
		                                        : ORDER_HAND_BACK };
	g_autoptr(Workdir) dir = workdir_open(settings->dir, false, NULL);
	g_auto(Line) line = LINE_NONE;
	g_auto(Buffer) report = { 0 };

	if (dir && door_knock(dir, &line) && !order_send(&line, &order, &report, error))
		return false;

	g_autofree char *holder = json_dup(json_get(report.len ? buffer_span(&report) : SPAN_NONE, "holder"));

	if (!holder)
		return problem_set(error, PROBLEM_NOT_FOUND,
		                   "no browser is served from %s; check --dir. 'cdp-agent mcp' serves one "
		                   "from its first tool call on",
		                   settings->dir);
	if (settings->call.json)
		jsonc_print(jsonc_object("holder", jsonc_string(holder), NULL));
	else
		puts(holder);
	return true;
}
