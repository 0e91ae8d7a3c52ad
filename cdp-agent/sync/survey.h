/* Finding the origins that a context's tabs have open, or have been to. */
#pragma once

#include "cdp-agent/cdp/targets.h"

/* Returns a table from each origin to the session of a responsive page that has it open, or to NULL.
 * Frames of other sites are left out, as their storage is not their origin's. A page that has not answered
 * after `patience_ms` gives only its own address. */
GHashTable *survey_origins(Cdp *cdp, Targets *targets, const char *context, bool with_history,
                           gint64 patience_ms);
