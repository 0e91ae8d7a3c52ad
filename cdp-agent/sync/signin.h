/* Sign-ins that a context's tabs are in the middle of. A site keeps the state of one in a cookie or a key
 * while the tab is away at another site, and the same key from another browser would break it. No I/O and no
 * clock. */
#pragma once

#include "cdp-agent/sync/browser.h"

typedef struct SignIns SignIns;

SignIns *signins_new(void);
void signins_free(SignIns *signins);

void signins_see_page(SignIns *signins, const PageEvent *event);

/* `changed` is as in mirror.h. */
void signins_see_changes(SignIns *signins, const State *changed, gint64 now_ms);

/* Adds the keys to which other runs' changes must wait. */
void signins_list_held(SignIns *signins, gint64 now_ms, State *held);
