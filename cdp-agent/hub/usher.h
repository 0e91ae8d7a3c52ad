/* Serves the tools to the `mcp` processes that join a resident agent.
 *
 * After its order, a client sends {id, tool, arguments}, {id, cancel} or {id, card, answer}, one to a line.
 * It gets {id, ask: {card, text}} for a question to the user, and one {id, result} for each call. */
#pragma once

#include "cdp-agent/guard/caller.h"
#include "cdp-agent/hub/order.h"

typedef struct Usher Usher;

Usher *usher_new(Host *host, const char *work_folder);

/* Every client must have left. */
void usher_free(Usher *usher);

/* Answers the order, and returns when the client leaves. `sensitive` says that consent is needed by default.
 */
void usher_serve(Usher *usher, Line *line, const Terms *terms, bool sensitive);

Registry *usher_registry(const Usher *usher);
Cards *usher_cards(const Usher *usher);

/* References to the workspace of each client so far. */
GPtrArray *usher_workspaces(Usher *usher);

/* Whether its clients have all left. From then on it takes none. */
bool usher_close_if_left(Usher *usher);

/* Whether it has had no client for a while. From then on it takes none. */
bool usher_close_if_deserted(Usher *usher);
