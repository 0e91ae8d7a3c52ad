/* Rows to and from states, and a commit merged both as the service does it and by lib/'s plain rules. */
#pragma once

#include "fcgi/profile.h"

/* The row of a state's entries of one kind, which is empty if there is none. */
Buffer row_pack(const State *state, Kind kind);

/* NULL for a damaged row. */
State *row_unpack(Span plain, Kind kind);

/* Adds a state's entries to the rows that they belong in. */
void fill_rows(Profile *profile, const State *state);

/* Merges a commit into `current` both ways, and aborts unless they agree on every entry, time and skip.
 * Nor may weighing the commit overstate it. */
void assert_merges_agree(Span body, const State *current, gint64 version, gint64 now_ms);
