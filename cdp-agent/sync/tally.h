/* What a state holds for each host, without names or values. */
#pragma once

#include "common/jsonc.h"
#include "lib/state.h"

typedef struct {
	size_t counts[KIND_COUNT]; /* without the expired cookies */
	size_t session_cookies, expired_cookies;
	gint64 first_expiry_s, last_expiry_s; /* 0 if no cookie has one to come */
} Tally;

/* A tree of Tallies by host. */
GTree *tally_hosts(const State *state, gint64 now_ms);

/* An array with an object for each host. */
json_object *tally_to_json(GTree *hosts);
