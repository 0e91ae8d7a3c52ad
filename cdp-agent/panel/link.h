/* The panel's WebSockets. Each one that begins with the token is served by a thread of its own. */
#pragma once

#include "cdp-agent/panel/access.h"

typedef struct Links Links;
typedef struct Link Link;

/* Runs on that thread, and returns once the link has ended. */
typedef void (*LinkFunc)(Link *link, void *data);

Links *links_new(const Access *access, LinkFunc serve, void *data);

/* Ends every link, and waits for their threads. Not for the I/O thread. */
void links_free(Links *links);

/* For the I/O thread: answers a request for a WebSocket. */
void links_upgrade(Links *links, SoupServerMessage *message);

/* Sets `*message` to the next one, or to NULL after the deadline. Returns false once the link has ended. */
bool link_receive(Link *link, Deadline deadline, GBytes **message);

/* For the link's own thread. It takes the message over. */
void link_send(Link *link, json_object *message);

/* For the I/O thread. */
void link_send_binary(Link *link, Span bytes);
