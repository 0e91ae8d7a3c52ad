/* A run's Work as JSON, which working.json and final.json hold. No I/O and no clock.
 *
 * `state` has the shape of a commit's new_state, and is all that a file must have: the base is then that of
 * base.json. The other members are the agent's own. */
#pragma once

#include "cdp-agent/sync/work.h"

void journal_write(Buffer *out, const Work *work, gint64 now_ms);

/* Reads into a Work that is empty, or holds only base.json's snapshot. `saved_ms` is when the text was
 * written. */
bool journal_read(Span json, gint64 saved_ms, Work *work, GError **error);

/* When the text says that it was written, or `otherwise`. */
gint64 journal_saved_ms(Span json, gint64 otherwise);
