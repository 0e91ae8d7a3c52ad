#include "cdp-agent/guard/address.h"

#include "cdp-agent/session/task.h"

#include <string.h>

bool address_check_landing(const Workspace *workspace, const char *url, GError **error)
{
	static const char *const harmless[] = {
		"http", "https", "data", "blob", "about", "chrome-error", NULL
	};
	const char *scheme = g_uri_peek_scheme(url);

	if (g_strcmp0(scheme, "file") == 0)
		return workspace_check_url(workspace, url, error);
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

char *address_check(const Workspace *workspace, const char *typed, GError **error)
{
	g_autofree char *url = complete(typed);
	const char *scheme = g_uri_peek_scheme(url);

	/* The browser skips line breaks and tabs in an address, which the check would not. */
	bool allowed =
		g_str_equal(scheme, "file")
			? workspace_check_url(workspace, strpbrk(url, "\t\r\n") ? "" : url, error)
			: g_strv_contains((const char *const[]){ "http", "https", "data", NULL }, scheme) ||
				  g_str_equal(url, "about:blank") ||
				  task_fail(error,
	                                    "The scheme %s: is refused. Give an http or https address, or a "
	                                    "file: in the workspace.",
	                                    scheme);

	return allowed ? g_steal_pointer(&url) : NULL;
}
