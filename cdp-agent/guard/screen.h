/* Sees a session's documents before they are sent, so that a refused one leaves its page as it was and the
 * model learns why. What confines all other traffic is the context's proxy; see sentry.c. */
#pragma once

#include "cdp-agent/session/page.h"

/* Warden.connect. */
bool screen_raise(Session *session, GError **error);

/* With the session's lock held, for Fetch.requestPaused. */
void screen_see(Session *session, const CdpEvent *event);
