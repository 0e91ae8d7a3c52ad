/* Cookies that Chromium keeps under another key than they were given with: it turns `.localhost` into
 * `localhost`, and `/a b` into `/a%20b`. A list of aliases is a State of cookies under the browser's keys,
 * each with the key that the store knows in its `stored` member. */
#pragma once

#include "lib/state.h"

/* Moves the cookies of `jar` that have an alias to their stored keys. */
void aliases_apply(const State *aliases, State *jar);

/* Adds the aliases of the `puts` that turned up in `jar` under another key, and applies them to it.
 * A key that is in `taken` is no alias. */
void aliases_learn(State *aliases, const State *puts, const State *taken, State *jar);
