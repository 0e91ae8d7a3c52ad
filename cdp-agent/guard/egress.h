/* Tells what the egress proxy says from what a site says. */
#pragma once

#include "cdp-agent/session/page.h"

/* With the session's lock held. Refuses a document that the proxy has answered in the site's place. */
void egress_see(Page *page, const CdpEvent *event);
