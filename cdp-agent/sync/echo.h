/* Keys that a context's pages rewrite in answer to each change from another run. Two such pages would keep
 * two runs committing for ever. No I/O and no clock. */
#pragma once

#include "cdp-agent/sync/browser.h"

typedef struct Echoes Echoes;

Echoes *echoes_new(void);
void echoes_free(Echoes *echoes);

void echoes_see_page(Echoes *echoes, const PageEvent *event);
void echoes_see_tool_call(Echoes *echoes);

/* Another run's changes have been written to the browser. */
void echoes_see_applied(Echoes *echoes, const State *keys, gint64 now_ms);

/* The browser's sites have changed these keys. */
void echoes_see_changes(Echoes *echoes, const State *keys, gint64 now_ms, State *notes);

/* Adds the keys to which other runs' changes are no longer applied. */
void echoes_list_held(const Echoes *echoes, State *held);
