/* States for tests, to and from JSON. Text that cannot be read fails the test. */
#pragma once

#include "lib/commit.h"
#include "tests/unit/unit.h"

/* How every state with no scopes and no tombstones ends. */
#define EMPTY_LISTS                                                                                          \
	"'observed_scopes':{'cookie_domains':[],'local_storage_origins':[]},"                                \
	"'tombstones':{'cookies':[],'local_storage':[]}"

Export export_from(Span json);
State *state_from(Span json);

/* NULL, with the error, for a body that is refused. */
Commit *commit_parse(Span body, unsigned max_depth, GError **error);

/* The state as JSON. The result lasts as long as the process. */
Span state_json(const State *state);

const Entry *state_first(const State *state);

/* Whether both have the same keys, with the same bytes as values. Times do not count. */
bool states_match(const State *a, const State *b);

/* That a state has the entries of `expected`, which is JSON written with ' for ". */
#define assert_state(state, expected)                                                                        \
	do {                                                                                                 \
		g_autoptr(State) expected_state = state_from(JSON(expected));                                \
		assert_bytes(state_json(state), state_json(expected_state));                                 \
	} while (0)
