/* Cookie domains, origins and sites in canonical form: lower case, ASCII, no default port. */
#pragma once

#include "lib/span.h"

/* Each returns a new string, or NULL if the text is not of that kind. */
char *host_canonical_domain(Span domain); /* keeps a leading dot */
char *host_canonical_origin(Span origin); /* http or https; allows a trailing slash */
char *host_canonical_site(Span site);     /* a bare host; drops a dot at either end */
char *host_origin_of_url(const char *url);

/* The host within a canonical domain or origin, without the port or a dot at either end. */
Span host_of(const char *scope);

/* The last two labels. Stored rows are grouped by this, so the rule can never change. */
Span host_group(Span host);

/* What follows the first label, or an absent span. */
Span host_parent(Span host);
