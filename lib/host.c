#include "lib/host.h"

#define HOST_MAX_BYTES 255

/* Browsers allow more in a host than DNS does. A site is typed by a person, so there the rest is a slip. */
#define HOST_PUNCTUATION ".-_!$&'()*+,;=`{}~"
#define SITE_PUNCTUATION ".-_"

static bool is_bracketed_ipv6(const char *name)
{
	if (name[0] != '[' || !g_str_has_suffix(name, "]"))
		return false;

	g_autofree char *address = g_strndup(name + 1, strlen(name) - strlen("[]"));

	return strchr(address, ':') && !strchr(address, '%') && g_hostname_is_ip_address(address);
}

/* Colons and brackets belong to IPv6 alone. Elsewhere they would make a scope that reads back as another. */
static bool is_host(const char *name, const char *punctuation)
{
	for (const char *at = name; *at; at++)
		if (!g_ascii_isalnum(*at) && !strchr(punctuation, *at))
			return is_bracketed_ipv6(name);
	return true;
}

/* Nearly every host is letters, digits, dots and hyphens, and needs no more than lower case. */
static bool is_plain_host(Span host)
{
	for (size_t i = 0; i < host.len; i++)
		if (!g_ascii_isalnum(host.data[i]) && (!i || (host.data[i] != '.' && host.data[i] != '-')))
			return false;
	return host.len && host.len < HOST_MAX_BYTES;
}

/* The same of an origin with no port. */
static bool is_plain_origin(Span origin)
{
	if (!span_is(span_take(&origin, strlen("http")), "http"))
		return false;
	span_take(&origin, origin.len && origin.data[0] == 's');
	return span_is(span_take(&origin, strlen("://")), "://") && is_plain_host(origin);
}

char *host_canonical_domain(Span domain)
{
	Span host = domain;

	span_take(&host, host.len && host.data[0] == '.');
	if (is_plain_host(host))
		return g_ascii_strdown(domain.data, (gssize)domain.len);
	if (!domain.len || domain.len > (size_t)4 * HOST_MAX_BYTES ||
	    !g_utf8_validate_len(domain.data, domain.len, NULL))
		return NULL;

	g_autofree char *name = g_ascii_strdown(domain.data, (gssize)domain.len);

	if (!g_str_is_ascii(name)) {
		bool dotted = name[0] == '.';
		g_autofree char *ascii = g_hostname_to_ascii(name + dotted);

		if (!ascii)
			return NULL;
		g_free(name);
		name = g_strconcat(dotted ? "." : "", ascii, NULL);
	}
	if (!is_host(name + (name[0] == '.'), HOST_PUNCTUATION))
		return NULL;
	return strlen(name) <= HOST_MAX_BYTES && host_of(name).len ? g_steal_pointer(&name) : NULL;
}

char *host_canonical_origin(Span origin)
{
	if (is_plain_origin(origin))
		return g_ascii_strdown(origin.data, (gssize)origin.len);
	if (!origin.len || memchr(origin.data, '\0', origin.len))
		return NULL;

	g_autofree char *text = g_strndup(origin.data, origin.len);
	g_autofree char *scheme = NULL, *user = NULL, *host = NULL, *path = NULL, *query = NULL,
			*fragment = NULL;
	int port;

	if (!g_uri_split(text, G_URI_FLAGS_NONE, &scheme, &user, &host, &port, &path, &query, &fragment,
	                 NULL) ||
	    !scheme || user || query || fragment || (*path && strcmp(path, "/") != 0))
		return NULL;

	int default_port = strcmp(scheme, "https") == 0 ? 443 : strcmp(scheme, "http") == 0 ? 80 : 0;
	g_autofree char *bracketed = host && strchr(host, ':') ? g_strdup_printf("[%s]", host) : NULL;
	g_autofree char *name = host_canonical_domain(span_of(bracketed ? bracketed : host));

	if (!default_port || !name || name[0] == '.')
		return NULL;
	if (port < 0 || port == default_port)
		return g_strdup_printf("%s://%s", scheme, name);
	return g_strdup_printf("%s://%s:%d", scheme, name, port);
}

char *host_origin_of_url(const char *url)
{
	const char *authority = url ? strstr(url, "://") : NULL;

	if (!authority)
		return NULL;
	authority += strlen("://");

	/* To a browser, a backslash ends the host as a slash does. */
	size_t len = strcspn(authority, "/\\?#");
	const char *user_end = memrchr(authority, '@', len);
	const char *host = user_end ? user_end + 1 : authority;
	g_autofree char *origin =
		g_strdup_printf("%.*s%.*s", (int)(authority - url), url, (int)(authority + len - host), host);

	return host_canonical_origin(span_of(origin));
}

char *host_canonical_site(Span site)
{
	g_autofree char *domain = host_canonical_domain(site);

	if (!domain || strstr(domain, ".."))
		return NULL;

	Span host = host_of(domain);
	g_autofree char *name = g_strndup(host.data, host.len);

	return is_host(name, SITE_PUNCTUATION) ? g_steal_pointer(&name) : NULL;
}

Span host_of(const char *scope)
{
	const char *slash = strrchr(scope, '/');
	const char *start = slash ? slash + 1 : scope + (scope[0] == '.');
	const char *bracket = strchr(start, ']');
	const char *end = bracket ? bracket + 1 : strchrnul(start, ':');

	return span_between(start, end > start && end[-1] == '.' ? end - 1 : end);
}

Span host_group(Span host)
{
	const char *last = memrchr(host.data, '.', host.len);
	const char *before = last ? memrchr(host.data, '.', (size_t)(last - host.data)) : NULL;

	return before ? span_between(before + 1, host.data + host.len) : host;
}

Span host_parent(Span host)
{
	const char *dot = memchr(host.data, '.', host.len);

	return dot ? span_between(dot + 1, host.data + host.len) : SPAN_NONE;
}
