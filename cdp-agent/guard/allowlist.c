#include "cdp-agent/guard/allowlist.h"

#include "common/command.h"
#include "lib/host.h"

static bool matches(const char *pattern, const char *text)
{
	return g_regex_match_simple(pattern, text, 0, 0);
}

/* A browser takes a host that ends in a number for an address, however it is written. */
static bool is_plain(const char *host, bool dotted)
{
	if (host[0] == '[')
		return !dotted;
	return !matches("(^|\\.)(\\d+|0x[0-9a-f]*)$", host) || (!dotted && g_hostname_is_ip_address(host));
}

static char *read_entry(const char *entry, GError **error)
{
	const char *colon = strrchr(entry, ':');
	bool has_port = matches("^(\\[.*\\]|[^:]*):\\d+$", entry), dotted = entry[0] == '.';
	g_autofree char *host = host_canonical_site(has_port ? span_between(entry, colon) : span_of(entry));
	g_autofree char *quoted = problem_quote(span_of(entry));

	if (host && is_plain(host, dotted))
		return g_strconcat(dotted ? "." : "", host, NULL);
	command_misuse(error, ALLOWLIST_VARIABLE " has '%s', which is no host; %s", quoted,
	               strchr(entry, '*')   ? "write .a.org for a host and its subdomains"
	               : strchr(entry, '/') ? "leave out the scheme and the path"
	                                    : "write a.org, .a.org, 192.0.2.1 or [::1], with commas between");
	return NULL;
}

bool allowlist_parse(const char *text, GStrv *list, GError **error)
{
	g_auto(GStrv) entries = g_strsplit_set(text ? text : "", ", \t\r\n", -1);
	g_autoptr(GStrvBuilder) hosts = g_strv_builder_new();
	bool any = false;

	for (char **entry = entries; *entry; entry++) {
		g_autofree char *host = **entry ? read_entry(*entry, error) : NULL;

		if (**entry && !host)
			return false;
		if (host)
			g_strv_builder_add(hosts, host);
		any |= host != NULL;
	}
	*list = any ? g_strv_builder_end(hosts) : NULL;
	return any || !text || !strchr(text, ',') ||
	       command_misuse(error,
	                      ALLOWLIST_VARIABLE " has only commas; name a host, or unset it for no limit");
}

bool allowlist_has(GStrv list, Span host)
{
	for (char **entry = list; entry && *entry; entry++) {
		bool dotted = **entry == '.';

		for (Span name = host; name.data; name = dotted ? host_parent(name) : SPAN_NONE)
			if (span_is(name, *entry + dotted))
				return true;
	}
	return !list;
}

char *allowlist_to_bypass(GStrv list)
{
	GString *rules = g_string_new("<-loopback>");

	/* To Chromium, a leading dot means the subdomains only. */
	for (char **entry = list; entry && *entry; entry++) {
		g_string_append_printf(rules, ";%s", *entry);
		if (**entry == '.')
			g_string_append_printf(rules, ";%s", *entry + 1);
	}
	return g_string_free(rules, FALSE);
}

char *allowlist_to_tinyproxy(GStrv list)
{
	GString *lines = g_string_new(NULL);

	for (char **entry = list; *entry; entry++) {
		g_autoptr(GString) host = g_string_new(*entry + (**entry == '.'));

		g_string_replace(host, "[", "", 0);
		g_string_replace(host, "]", "", 0);
		g_string_replace(host, ".", "\\.", 0);
		g_string_append_printf(lines, "^%s$\n", host->str);
		if (**entry == '.')
			g_string_append_printf(lines, "^.*\\.%s$\n", host->str);
	}
	return g_string_free(lines, FALSE);
}
