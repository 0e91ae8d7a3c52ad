#include "cdp-agent/sync/signin.h"
#include "tests/unit/states.h"

#define HOME "https://app.a.test"
#define PROVIDER "https://id.b.test"
#define MINUTE_MS ((gint64)60000)

static void go(SignIns *signins, PageMove move, const char *from, const char *url, gint64 at_ms)
{
	signins_see_page(signins, &(PageEvent){ move, "tab", (char *)from, (char *)url, at_ms });
}

static void set(SignIns *signins, const char *origin, const char *name, const char *value, bool is_new,
                gint64 at_ms)
{
	g_autoptr(State) changed = state_new();

	state_put(
		changed,
		&(Entry){ { KIND_LOCAL_STORAGE, origin }, span_of(name), unit_json("'%s'", value), is_new });
	signins_see_changes(signins, changed, at_ms);
}

static size_t count_held(SignIns *signins, gint64 at_ms)
{
	g_autoptr(State) held = state_new();

	signins_list_held(signins, at_ms, held);
	return state_count(held);
}

#define LONG_VALUE                                                                                           \
	"0123456789012345678901234567890123456789012345678901234567890123456789"                             \
	"0123456789012345678901234567890123456789012345678901234567890123456789"

static const struct {
	const char *name, *value, *url;
	PageMove move;
	bool is_new, held;
} departures[] = {
	{ "state", "x", PROVIDER "/", PAGE_WENT, false, true },
	{ "session", "x", PROVIDER "/?state=y", PAGE_WENT, true, true },
	{ "session", "x", PROVIDER "/?next=https%3A%2F%2Fapp.a.test%2Fback", PAGE_WENT, true, true },
	{ "flow", "signed.0123456789.mac", PROVIDER "/?state=0123456789", PAGE_WENT, false, true },
	{ "oidc.state", LONG_VALUE, PROVIDER "/?nonce=1", PAGE_SENT, false, true },
	{ "token", "x", PROVIDER "/", PAGE_WENT, true, false },
	{ "token", "x", PROVIDER "/?state=y", PAGE_WENT, false, false },
	{ "token", "x", PROVIDER "/?token=x", PAGE_WENT, false, false },
	{ "appState", LONG_VALUE, PROVIDER "/", PAGE_WENT, false, false },
	{ "state", "x", PROVIDER "/", PAGE_SENT, false, false },
	{ "state", "x", "https://id.a.test/?state=x", PAGE_WENT, true, false },
};

TEST_TIMES(a_sign_ins_state_is_held_and_a_token_is_not, 2 * G_N_ELEMENTS(departures))
{
	SignIns *signins = signins_new();
	const __typeof__(*departures) *departure = &departures[row / 2];

	/* The change may be read before or after the departure is heard of. */
	if (row % 2)
		go(signins, departure->move, HOME, departure->url, 1000);
	set(signins, HOME, departure->name, departure->value, departure->is_new, 1200);
	if (row % 2 == 0)
		go(signins, departure->move, HOME, departure->url, 1000);
	ck_assert_uint_eq(count_held(signins, MINUTE_MS), departure->held);
	signins_free(signins);
}

static SignIns *away(void)
{
	SignIns *signins = signins_new();

	go(signins, PAGE_WENT, HOME, PROVIDER "/?state=x", 1000);
	set(signins, HOME, "state", "x", true, 1000);
	return signins;
}

static const struct {
	PageMove move;
	const char *url;
	gint64 held_until_ms;
} endings[] = {
	{ PAGE_WENT, HOME "/back?state=x", MINUTE_MS + 3000 },
	{ PAGE_SENT, "https://c.test/", MINUTE_MS },
	{ PAGE_CLOSED, NULL, MINUTE_MS },
	{ PAGE_WENT, "https://c.test/second-factor", 10 * MINUTE_MS + 1000 },
	{ PAGE_SENT, PROVIDER "/reloaded", 10 * MINUTE_MS + 1000 },
};

TEST_EACH(a_hold_ends_with_the_trip, endings)
{
	SignIns *signins = away();

	go(signins, endings[row].move, PROVIDER, endings[row].url, MINUTE_MS);
	ck_assert_uint_eq(count_held(signins, endings[row].held_until_ms - 1), 1);
	ck_assert_uint_eq(count_held(signins, endings[row].held_until_ms), 0);
	signins_free(signins);
}

TEST(later_changes_and_other_sites_keys_are_not_held)
{
	SignIns *signins = away();

	set(signins, "https://c.test", "state", "x", true, 1000);
	set(signins, HOME, "later_state", "x", true, MINUTE_MS);
	ck_assert_uint_eq(count_held(signins, MINUTE_MS), 1);
	signins_free(signins);
}

TEST(the_providers_own_login_is_not_held_on_the_way_back)
{
	SignIns *signins = away();

	go(signins, PAGE_WENT, PROVIDER, HOME "/back?state=x", MINUTE_MS);
	set(signins, PROVIDER, "session", "y", true, MINUTE_MS);
	set(signins, HOME, "state", "used", false, MINUTE_MS);
	ck_assert_uint_eq(count_held(signins, MINUTE_MS), 0);
	signins_free(signins);
}
