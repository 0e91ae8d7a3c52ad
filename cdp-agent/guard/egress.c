#include "cdp-agent/guard/egress.h"

#include "cdp-agent/guard/sluice.h"

#include <libsoup/soup.h>

#define HEADER_MAX_BYTES 200

/* On plain HTTP only these set a proxy's own reply apart: RFC 9209's header, Squid's and Tinyproxy's. */
static bool is_from_proxy(Span headers)
{
	Reader reader = reader_of(headers);
	Span name;

	for (bool inside = reader_enter(&reader, JSON_OBJECT);
	     inside && reader_next_member(&reader, &name);) {
		g_autofree char *field = page_quote(name, HEADER_MAX_BYTES),
				*value = page_quote(reader_take(&reader), HEADER_MAX_BYTES);
		g_autofree char *line = g_strconcat(field, ": ", value, NULL);

		if (g_regex_match_simple("^(proxy-status: .*; *error=|x-squid-error: |server: tinyproxy)",
		                         line, G_REGEX_CASELESS, 0))
			return true;
	}
	return false;
}

void egress_see(Page *page, const CdpEvent *event)
{
	bool answered = json_is(event->method, "Network.responseReceived");

	if (!(answered || json_is(event->method, "Network.loadingFailed")) || !page->document.id ||
	    !json_is(json_get(event->params, "requestId"), page->document.id))
		return;

	Span response = json_get(event->params, "response"), failure = json_get(event->params, "errorText");
	int status = (int)json_number(json_get(response, "status"), 0);
	const char *origin = page->document.origin ? page->document.origin : "";

	if (json_is(failure, "net::ERR_PROXY_CONNECTION_FAILED") ||
	    json_is(json_get(json_get(response, "headers"), "Proxy-Status"), SLUICE_UNREACHABLE))
		session_refuse(page->session,
		               "The egress proxy cannot be reached, so no page loads. Tell the user.");
	else if (json_is(failure, "net::ERR_TUNNEL_CONNECTION_FAILED"))
		session_refuse(page->session,
		               "The egress proxy refused %s, or could not reach it. The site did not answer. "
		               "Tell the user if you need it.",
		               origin);
	else if (status >= SOUP_STATUS_BAD_REQUEST && g_str_has_prefix(origin, "http:") &&
	         is_from_proxy(json_get(response, "headers")))
		session_refuse(page->session,
		               "The egress proxy %s %s, with status %d. The site did not answer. Tell the "
		               "user if you need it.",
		               status == SOUP_STATUS_FORBIDDEN ? "refused" : "did not deliver", origin,
		               status);
}
