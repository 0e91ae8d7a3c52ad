/* What the agent needs to know about a cookie's fields, and about what Chromium does to cookies. */
#pragma once

#include "lib/key.h"

/* Whether the entry is a cookie whose expiry is not after `now_ms`. An expiry of 0 or less means a session.
 */
bool cookie_has_expired(const Entry *entry, gint64 now_ms);

/* Whether the entry is a cookie with bytes that are not UTF-8, which CDP leaves out of its name or value. */
bool cookie_is_garbled(const Entry *entry);

/* Appends the cookie with another's name, domain, path and partition. */
void cookie_write_rekeyed(Buffer *out, const Entry *cookie, const Entry *key);

/* Whether both cookie domains or origins are there, and have one registrable domain. */
bool same_site(const char *a, const char *b);

/* Adds to `evicted` the keys of the cookies that are in `before` but not in `after`, and that Chromium
 * may have thrown out to make room for new ones. */
void cookie_find_evicted(const State *before, const State *after, State *evicted);
