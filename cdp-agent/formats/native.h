/* Our own format: a state, alone or as the `state` of a snapshot or a work file. */
#pragma once

#include "cdp-agent/formats/transfer.h"

bool native_read(Reader *reader, void *transfer, GError **error);
void native_write(Buffer *out, const State *state, Transfer *transfer);
