/* The resident agent's thread for the service: it commits what is unsent, and pulls what other runs stored.
 */
#pragma once

#include "cdp-agent/sync/client.h"

typedef struct Courier Courier;

/* `on_news` runs on that thread, after a pull has changed the working state. */
Courier *courier_start(Work *work, Client *client, void (*on_news)(void *data), void *data);

/* Does not wait for a request that is under way. */
void courier_stop(Courier *courier);

/* There is something to send. While the service is away, that waits for the next retry. */
void courier_nudge(Courier *courier);

/* Asks for a whole exchange that starts after this call, and waits for it, for a short time at most. */
guint64 courier_ask(Courier *courier);
void courier_await(Courier *courier, guint64 ticket);

/* Why the last exchange failed, as a new string; NULL if it did not. */
char *courier_trouble(Courier *courier);
