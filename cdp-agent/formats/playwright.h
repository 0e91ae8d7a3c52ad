/* Playwright's storage state, which agent-browser and browser-use write too. */
#pragma once

#include "cdp-agent/formats/transfer.h"

bool playwright_read(Reader *reader, void *transfer, GError **error);
void playwright_write(Buffer *out, const State *state, Transfer *transfer);
