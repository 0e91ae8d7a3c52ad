/* Rows to and from states, and a commit merged both as the service does it and by lib/'s plain rules. */
#pragma once

#include "fcgi/row.h"

/* Appends nothing for a state with no entries. */
void row_pack(Buffer *out, const State *state);

/* NULL for a damaged row. */
State *row_unpack(Span plain);

/* Merges a commit into `current` both ways, and aborts unless they agree on every entry, time and skip.
 * Nor may weighing the commit overstate it. */
void assert_merges_agree(Span body, const State *current, gint64 version, gint64 now_ms);
