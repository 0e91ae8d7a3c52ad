/* HTTP for requests that carry credentials: they go where they are addressed, and nowhere else. */
#pragma once

#include "lib/problem.h"

#include <libsoup/soup.h>

/* Ignores http_proxy and its kin. A connection that is silent for `timeout_s` fails; 0 waits for ever. */
SoupSession *http_session_new(unsigned timeout_s);

/* A message that follows no redirect. */
SoupMessage *http_message_new(const char *method, GUri *uri);

/* Parses an address whose scheme is one of `schemes`. `flag` names the setting in a G_OPTION_ERROR. */
GUri *http_parse_address(const char *address, const char *const *schemes, const char *flag, GError **error);

/* The scheme, host and port alone, for messages: the rest of an address can hold a secret. */
char *http_describe(GUri *uri);
