#include "cdp-agent/sync/echo.h"
#include "tests/unit/states.h"

#define ORIGIN "https://a.test"

typedef enum {
	NOTHING,
	REQUEST,
	OTHER_SITES_REQUEST,
	NAVIGATION,
	TOOL_CALL,
	DELAY
} Between;

static void pull_and_rewrite(Echoes *echoes, Between between, State *notes)
{
	static gint64 now_ms;
	g_autoptr(State) keys = state_from(JSON("{'local_storage':{'" ORIGIN "':{'tick':'1'}}}"));

	echoes_see_applied(echoes, keys, now_ms += 2000);
	if (between == REQUEST || between == NAVIGATION)
		echoes_see_page(echoes, &(PageEvent){ between == REQUEST ? PAGE_ASKED : PAGE_WENT, "tab",
		                                      ORIGIN, NULL, now_ms });
	if (between == OTHER_SITES_REQUEST)
		echoes_see_page(echoes, &(PageEvent){ PAGE_ASKED, "tab", "https://b.test", NULL, now_ms });
	if (between == TOOL_CALL)
		echoes_see_tool_call(echoes);
	echoes_see_changes(echoes, keys, now_ms += between == DELAY ? 5000 : 100, notes);
}

static size_t count_held(const Echoes *echoes)
{
	g_autoptr(State) held = state_new();

	echoes_list_held(echoes, held);
	return state_count(held);
}

TEST_TIMES(only_three_unprompted_answers_in_a_row_are_an_echo, DELAY + 1)
{
	Echoes *echoes = echoes_new();
	g_autoptr(State) notes = state_new();
	bool is_echo = row == NOTHING || row == OTHER_SITES_REQUEST;

	pull_and_rewrite(echoes, NOTHING, notes);
	pull_and_rewrite(echoes, (Between)row, notes);
	ck_assert_uint_eq(count_held(echoes), 0);
	pull_and_rewrite(echoes, NOTHING, notes);
	ck_assert_uint_eq(count_held(echoes), is_echo);
	ck_assert_uint_eq(state_count(notes), is_echo);
	echoes_free(echoes);
}

TEST(an_echo_lasts_as_long_as_its_page)
{
	Echoes *echoes = echoes_new();
	g_autoptr(State) notes = state_new();

	for (int pulls = 0; pulls < 3; pulls++)
		pull_and_rewrite(echoes, NOTHING, notes);
	echoes_see_tool_call(echoes);
	echoes_see_page(echoes, &(PageEvent){ PAGE_ASKED, "tab", ORIGIN, NULL, 0 });
	ck_assert_uint_eq(count_held(echoes), 1);
	echoes_see_page(echoes, &(PageEvent){ PAGE_CLOSED, "tab", ORIGIN, NULL, 0 });
	ck_assert_uint_eq(count_held(echoes), 0);
	echoes_free(echoes);
}
