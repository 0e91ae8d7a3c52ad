/* A CAPTCHA or another check for bots is reported as `blocked`, for the user to pass. */
#pragma once

#include "cdp-agent/session/page.h"

/* Fails if the page is nothing but such a check. One that has more gets a notice. */
bool challenge_check(Page *page, Task *task, GError **error);
