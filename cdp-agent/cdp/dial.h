/* Opening a WebSocket to a browser's debugging address. */
#pragma once

#include "cdp-agent/cdp/http.h"

/* An http, https, ws or wss address. */
GUri *dial_parse(const char *address, GError **error);

/* The http address in place of a WebSocket's that holds a GUID, and so ends with its browser.
 * Any other address is given as it is. */
GUri *dial_lasting_address(GUri *address);

/* Tries once. For http, asks the browser where its WebSocket is. `open` is called on the I/O thread, with
 * the socket to keep, before any message can arrive. Returns the socket's path, which holds the browser's
 * GUID. */
typedef void (*DialFunc)(SoupWebsocketConnection *socket, void *data);
char *dial(GUri *address, DialFunc open, void *data, GError **error);
