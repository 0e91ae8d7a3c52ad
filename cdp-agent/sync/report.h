/* What the commands say of a run, as JSON. It holds counts and names, and no value. Call with the lock held.
 */
#pragma once

#include "cdp-agent/sync/engine.h"
#include "common/jsonc.h"

json_object *report_status(const Work *work);
json_object *report_step(const Work *work, const Outcome *outcome);

/* The changes that have yet to be stored. */
size_t report_unsent(const Work *work);
