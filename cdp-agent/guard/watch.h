/* The guards' script in every frame of a session's pages: it tells of passwords, and holds forms. */
#pragma once

#include "cdp-agent/session/page.h"

/* Each with the session's lock held. The first two are Warden.prepare and Warden.let_go. */
void watch_begin(Session *session, const char *channel);
void watch_end(Session *session, const char *channel);
void watch_see(Page *page, const CdpEvent *event);
