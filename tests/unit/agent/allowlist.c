#include "cdp-agent/guard/allowlist.h"
#include "tests/unit/unit.h"

static const struct {
	const char *typed, *list;
} lists[] = {
	{ "", NULL },
	{ " \r\n", NULL },
	{ "A.org, .B.org:8443,,\r\nlocalhost\n", "a.org .b.org localhost" },
	{ "bücher.test a.org.", "xn--bcher-kva.test a.org" },
	{ "192.0.2.1:80,[::1]:80,[::2]", "192.0.2.1 [::1] [::2]" },
};

TEST_EACH(a_list_is_read_as_people_type_it, lists)
{
	g_auto(GStrv) list = NULL;

	ck_assert(allowlist_parse(lists[row].typed, &list, NULL));

	g_autofree char *joined = list ? g_strjoinv(" ", list) : NULL;

	ck_assert_pstr_eq(joined, lists[row].list);
}

/* Each would mean more to Chromium's own list than it does to ours. */
static const char *const slips[] = { "*",          "*.a.org", "a.org;b.org", "<local>",    "https://a.org",
	                             "10.0.0.0/8", ".1",      ".0.2.1",      "2130706433", "..a.org",
	                             ".",          ",",       "a.org:x",     "::1" };

TEST_EACH(a_slip_is_refused, slips)
{
	g_auto(GStrv) list = NULL;
	g_autoptr(GError) error = NULL;

	ck_assert(!allowlist_parse(slips[row], &list, &error));
	ck_assert(g_str_has_prefix(error->message, ALLOWLIST_VARIABLE " has "));
}
