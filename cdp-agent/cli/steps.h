/* One sync step in a work folder: by its resident agent if there is one, and otherwise here and now. */
#pragma once

#include "cdp-agent/cli/settings.h"
#include "cdp-agent/hub/order.h"

/* Appends the step's report, which is JSON. */
bool step_take(const Settings *settings, OrderType type, gint64 default_wait_s, Buffer *report,
               GError **error);

/* Has the resident agent carry out an order. If there is none, leaves `report` empty and locks the folder. */
bool step_delegate(Workdir *dir, const Order *order, Buffer *report, GError **error);

/* Exports from the browser at --cdp, if it is the one that `work` was last in step with. */
bool step_export_known(const Settings *settings, Work *work, GError **error);

/* Says what a report has under `skipped`. */
void step_say_skipped(Span report);
