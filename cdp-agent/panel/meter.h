/* A connection that reads only as much as it is allowed to. libsoup 3.2 limits a WebSocket's frames, but
 * would hold any number of them for one message. */
#pragma once

#include <gio/gio.h>

/* `connection` must be pollable. Reading fails once the allowance is used up. */
GIOStream *meter_wrap(GIOStream *connection, size_t allowance);

/* Replaces what is left of the allowance. */
void meter_allow(GIOStream *metered, size_t allowance);
