#include "cdp-agent/panel/access.h"

#include "common/command.h"
#include "lib/host.h"

#include <sodium.h>

#define LOOPBACK "127.0.0.1"
#define POLICY                                                                                               \
	"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "      \
	"base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; frame-ancestors"

static GSocketAddress *parse_listen(const char *text)
{
	guint64 port = 0;

	if (!text || g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT16, &port, NULL))
		return g_inet_socket_address_new_from_string(LOOPBACK, (guint)port);

	g_autoptr(GSocketConnectable) parsed = g_network_address_parse(text, 0, NULL);
	const char *host = parsed ? g_network_address_get_hostname(G_NETWORK_ADDRESS(parsed)) : "";

	if (g_str_equal(host, "localhost"))
		host = LOOPBACK;
	return g_hostname_is_ip_address(host)
	               ? g_inet_socket_address_new_from_string(
				 host, g_network_address_get_port(G_NETWORK_ADDRESS(parsed)))
	               : NULL;
}

Access *access_new(const PanelTerms *terms, GError **error)
{
	g_autoptr(Access) access = g_new0(Access, 1);
	g_autoptr(GString) policy =
		g_string_new(terms->origins && *terms->origins ? POLICY : POLICY " 'none'");
	guchar secret[ACCESS_TOKEN_BYTES];

	access->origins = g_ptr_array_new_with_free_func(g_free);
	access->address = parse_listen(terms->listen);
	if (!access->address) {
		command_misuse(error, "--panel-listen must be a port, or an IP address and a port");
		return NULL;
	}
	for (char **text = terms->origins; text && *text; text++) {
		char *origin = host_canonical_origin(span_of(*text));

		if (!origin) {
			command_misuse(error,
			               "--panel-origin must be an origin, such as https://example.com");
			return NULL;
		}
		g_ptr_array_add(access->origins, origin);
		g_string_append_printf(policy, " %s", origin);
	}
	access->policy = g_strdup(policy->str);
	randombytes_buf(secret, sizeof secret);
	sodium_bin2hex(access->token, sizeof access->token, secret, sizeof secret);
	return g_steal_pointer(&access);
}

void access_free(Access *access)
{
	g_clear_object(&access->address);
	g_ptr_array_unref(access->origins);
	g_free(access->policy);
	sodium_memzero(access->token, sizeof access->token);
	g_free(access);
}

static GInetAddress *ip_of(GSocketAddress *address)
{
	return g_inet_socket_address_get_address(G_INET_SOCKET_ADDRESS(address));
}

static char *http_origin(const char *host, int port)
{
	g_autofree char *url = g_uri_join(G_URI_FLAGS_NONE, "http", NULL, host, port, "", NULL, NULL);

	return host_origin_of_url(url);
}

char *access_url(const Access *access, int port)
{
	GInetAddress *ip = ip_of(access->address);
	g_autofree char *host = g_inet_address_to_string(ip);

	return g_uri_join(G_URI_FLAGS_NONE, "http", NULL, g_inet_address_get_is_any(ip) ? LOOPBACK : host,
	                  port, "/", NULL, access->token);
}

/* The panel's own origins are those that no DNS record can point elsewhere: the address that the request came
 * to, and localhost. */
static bool is_known(const Access *access, SoupServerMessage *message, const char *scheme, const char *rest)
{
	GSocketAddress *local = soup_server_message_get_local_address(message);
	g_autofree char *text = g_strconcat(scheme, rest, NULL),
			*origin = host_canonical_origin(span_of(text));

	if (!origin || !local)
		return false;

	int port = g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(local));
	g_autofree char *ip = g_inet_address_to_string(ip_of(local)), *by_ip = http_origin(ip, port),
			*by_name = http_origin("localhost", port);

	return g_strcmp0(origin, by_ip) == 0 || g_strcmp0(origin, by_name) == 0 ||
	       g_ptr_array_find_with_equal_func(access->origins, origin, g_str_equal, NULL);
}

bool access_admits(const Access *access, SoupServerMessage *message)
{
	SoupMessageHeaders *headers = soup_server_message_get_request_headers(message);
	const char *host = soup_message_headers_get_list(headers, "Host"),
		   *origin = soup_message_headers_get_list(headers, "Origin");

	return host &&
	       (is_known(access, message, "http://", host) || is_known(access, message, "https://", host)) &&
	       (!origin || is_known(access, message, "", origin));
}

bool access_is_token(const Access *access, Span text)
{
	return text.len == strlen(access->token) && sodium_memcmp(text.data, access->token, text.len) == 0;
}
