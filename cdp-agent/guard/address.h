/* Where a tool may send a page. */
#pragma once

#include "cdp-agent/guard/caller.h"

/* The address to load, as a new string. A bare host gets https://. */
char *address_check(const Caller *caller, const char *typed, GError **error);

/* The same for what a person types. NULL unless it is http or https. */
char *address_for_person(const char *typed);

/* Whether a page that has landed at this address may be read and used. */
bool address_check_landing(const Caller *caller, const char *url, GError **error);

/* The allowlist, and the addresses of the browser and the panel. Only http and https have hosts. */
bool address_check_host(const Sentry *sentry, const char *url, GError **error);
