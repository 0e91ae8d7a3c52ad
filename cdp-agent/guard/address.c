#include "cdp-agent/guard/address.h"

#include "cdp-agent/guard/allowlist.h"
#include "lib/host.h"

#define HTTP_PORT 80
#define HTTPS_PORT 443

static int port_of(const char *origin)
{
	Span host = host_of(origin);
	const char *colon = strchr(host.data + host.len, ':');

	return colon                                ? (int)g_ascii_strtoll(colon + 1, NULL, 10)
	       : g_str_has_prefix(origin, "https:") ? HTTPS_PORT
	                                            : HTTP_PORT;
}

/* A machine has many numbers, and they can be written in many ways. Under any other name, neither the browser
 * nor the panel answers. */
static bool is_at(const char *origin, const char *host, int port)
{
	g_autofree char *name =
		port_of(origin) == port ? g_strndup(host_of(origin).data, host_of(origin).len) : NULL;

	return name && (g_ascii_strcasecmp(name, host) == 0 ||
	                (port != HTTP_PORT && port != HTTPS_PORT &&
	                 g_regex_match_simple("^\\[|(^|\\.)(localhost|\\d+|0x[0-9a-f]*)$", name, 0, 0)));
}

bool address_check_host(const Sentry *sentry, const char *url, GError **error)
{
	const char *scheme = g_uri_peek_scheme(url);

	if (g_strcmp0(scheme, "http") != 0 && g_strcmp0(scheme, "https") != 0)
		return true;

	g_autofree char *origin = host_origin_of_url(url);
	GUri *browser = sentry->host->address;

	if (!origin)
		return task_fail(error, "That address has no valid host. Write it as https://host/path.");
	if ((browser && is_at(origin, g_uri_get_host(browser), g_uri_get_port(browser))) ||
	    is_at(origin, "localhost", g_atomic_int_get(&sentry->host->panel_port)))
		return task_fail(
			error,
			"%s is refused: it is the browser's own debugging address, or the user's panel.",
			origin);
	return allowlist_has(sentry->hosts, host_of(origin)) ||
	       task_fail(error,
	                 "%.*s is refused: it is not on the allowlist, " ALLOWLIST_VARIABLE
	                 ". Use an allowed host, or ask the user to add it.",
	                 (int)host_of(origin).len, host_of(origin).data);
}

bool address_check_landing(const Caller *caller, const char *url, GError **error)
{
	static const char *const harmless[] = {
		"http", "https", "data", "blob", "about", "chrome-error", NULL
	};
	const char *scheme = g_uri_peek_scheme(url);

	if (g_strcmp0(scheme, "file") == 0)
		return workspace_check_url(caller->workspace, url, error);
	if (!address_check_host(caller_sentry(caller), url, error))
		return false;
	return !*url || (scheme && g_strv_contains(harmless, scheme)) ||
	       task_fail(error, "This page's scheme is refused. Navigate to an http or https address.");
}

static char *complete(const char *typed)
{
	g_autofree char *url = g_strstrip(g_strdup(typed));
	const char *scheme = g_uri_peek_scheme(url);

	/* In localhost:3000 the host looks like a scheme. */
	if (!scheme || g_regex_match_simple("^[^/:]+:\\d+(/|$)", url, 0, 0))
		return g_strconcat(g_regex_match_simple("^(localhost|127\\.0\\.0\\.1)\\b", url, 0, 0)
		                           ? "http://"
		                           : "https://",
		                   url, NULL);
	return g_steal_pointer(&url);
}

char *address_for_person(const char *typed)
{
	g_autofree char *url = complete(typed);

	return g_regex_match_simple("^https?://[^/]", url, G_REGEX_CASELESS, 0) ? g_steal_pointer(&url)
	                                                                        : NULL;
}

char *address_check(const Caller *caller, const char *typed, GError **error)
{
	g_autofree char *url = complete(typed);
	const char *scheme = g_uri_peek_scheme(url);

	/* The browser skips line breaks and tabs in an address, which the check would not. */
	bool allowed =
		g_str_equal(scheme, "file")
			? workspace_check_url(caller->workspace, strpbrk(url, "\t\r\n") ? "" : url, error)
			: g_strv_contains((const char *const[]){ "http", "https", "data", NULL }, scheme) ||
				  g_str_equal(url, "about:blank") ||
				  task_fail(error,
	                                    "The scheme %s: is refused. Give an http or https address, or a "
	                                    "file: in the workspace.",
	                                    scheme);

	return allowed && address_check_host(caller_sentry(caller), url, error) ? g_steal_pointer(&url)
	                                                                        : NULL;
}
