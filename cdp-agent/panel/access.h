/* Who may reach the panel: where it listens, the origins that it goes by, and its token. */
#pragma once

#include "cdp-agent/hub/order.h"

#include <libsoup/soup.h>

#define ACCESS_TOKEN_BYTES 24

typedef struct {
	GSocketAddress *address;
	GPtrArray *origins; /* those of --panel-origin, in canonical form */
	char *policy;       /* for Content-Security-Policy */
	char token[ACCESS_TOKEN_BYTES * 2 + 1];
} Access;

/* With a new token. */
Access *access_new(const PanelTerms *terms, GError **error);
void access_free(Access *access);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Access, access_free)

/* What a person opens, as a new string. The token is its fragment, which a browser does not send. */
char *access_url(const Access *access, int port);

/* Whether a request's Host, and its Origin if it has one, are the panel's own or named ones. */
bool access_admits(const Access *access, SoupServerMessage *message);

bool access_is_token(const Access *access, Span text);
