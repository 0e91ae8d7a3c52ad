/* sessionStorage. Each tab has its own, which can be reached only while the tab is at the origin. So to the
 * engine a tab is a context that holds nothing else, and closing it deletes nothing. */
#pragma once

#include "cdp-agent/cdp/targets.h"
#include "cdp-agent/sync/browser.h"

/* The name of a tab's context, as a new string, and whether a context is a tab's. */
char *tab_context(const Target *tab);
bool context_is_tab(const char *context);

/* The rest is as in browser.h. `removals` and `puts` are NULL for a read alone. */
void tab_storage_survey(Targets *targets, const char *context, State *areas);
bool tab_storage_sync(Cdp *cdp, Targets *targets, const char *context, Area area, const State *removals,
                      const State *puts, State *into, GError **error);
void tab_storage_preload(Cdp *cdp, Targets *targets, const char *context, Area area, const State *puts);

/* A preload works only in a tab that was prepared before its navigation began. */
void tab_storage_prepare(Cdp *cdp, const Target *tab);
