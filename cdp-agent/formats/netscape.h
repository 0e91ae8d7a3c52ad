/* The cookies.txt of curl, wget, Python and browser extensions. */
#pragma once

#include "cdp-agent/formats/transfer.h"

bool netscape_read(Span text, Transfer *transfer, GError **error);
void netscape_write(Buffer *out, const State *state, Transfer *transfer);
