/* A proxy on loopback that passes the allowed hosts on to an egress proxy, and drops the rest. Chromium can
 * send some hosts past a proxy, but not to another one. */
#pragma once

#include <glib.h>

/* Its Proxy-Status header when the egress proxy takes no connection. */
#define SLUICE_UNREACHABLE "cdp-agent; error=destination_unavailable"

typedef struct Sluice Sluice;

/* `egress` is an http origin. */
Sluice *sluice_open(GStrv hosts, const char *egress, GError **error);

/* Ends its connections too. */
void sluice_close(Sluice *sluice);

int sluice_port(const Sluice *sluice);
