/* The hosts that a browser may reach. A list holds canonical hosts, and one with a leading dot also stands
 * for its subdomains. NULL is no limit. */
#pragma once

#include "lib/span.h"

#define ALLOWLIST_VARIABLE "BROWSER_ALLOWED_HOSTS"

/* Leaves `*list` NULL if the text is NULL or blank. Fails with a G_OPTION_ERROR. */
bool allowlist_parse(const char *text, GStrv *list, GError **error);

bool allowlist_has(GStrv list, Span host);

/* As the hosts for which Chromium uses no proxy. With NULL there are none, not even loopback. */
char *allowlist_to_bypass(GStrv list);

/* As lines of a Tinyproxy filter, in POSIX basic expressions. */
char *allowlist_to_tinyproxy(GStrv list);
