#include "cdp-agent/cdp/http.h"

#include "common/command.h"

SoupSession *http_session_new(unsigned timeout_s)
{
	return soup_session_new_with_options("proxy-resolver", NULL, "timeout", timeout_s, NULL);
}

SoupMessage *http_message_new(const char *method, GUri *uri)
{
	SoupMessage *message = soup_message_new_from_uri(method, uri);

	soup_message_add_flags(message, SOUP_MESSAGE_NO_REDIRECT);
	return message;
}

GUri *http_parse_address(const char *address, const char *const *schemes, const char *flag, GError **error)
{
	g_autoptr(GUri) uri = g_uri_parse(address, SOUP_HTTP_URI_FLAGS, NULL);

	if (uri && g_uri_get_host(uri) && *g_uri_get_host(uri) &&
	    g_strv_contains(schemes, g_uri_get_scheme(uri)))
		return g_steal_pointer(&uri);

	g_autofree char *choices = g_strjoinv(":// or ", (char **)schemes);

	command_misuse(error, "%s must be an address that starts with %s://", flag, choices);
	return NULL;
}

char *http_describe(GUri *uri)
{
	return g_uri_join(G_URI_FLAGS_NONE, g_uri_get_scheme(uri), NULL, g_uri_get_host(uri),
	                  g_uri_get_port(uri), "", NULL, NULL);
}
