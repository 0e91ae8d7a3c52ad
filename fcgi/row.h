/* The plaintext of one row of user_auth_sites: the number of kinds, each kind's JSON ready for
 * splicing, and then the time at which each entry's value last changed, in the entries' order. */
#pragma once

#include "lib/export.h"

/* What a row takes beyond its entries' JSON: once, and for each entry. */
#define ROW_EMPTY_BYTES (sizeof(gint64) + KIND_COUNT * (sizeof(gint64) + sizeof "[]" - 1))
#define ROW_TIME_BYTES sizeof(gint64)

/* Appends nothing for a state with no entries. */
void row_pack(Buffer *out, const State *state);

/* Both point into `plain`. An empty span is a row with no entries. */
bool row_text(Span plain, StateText *text);
State *row_unpack(Span plain);
