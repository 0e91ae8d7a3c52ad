#include "lib/sites.h"
#include "tests/unit/states.h"

static const struct {
	const char *scope;
	bool covered;
} scopes[] = {
	{ "a.test", true },         { ".a.test", true },
	{ "x.y.a.test", true },     { "https://x.a.test:8443", true },
	{ "a.test.", true },        { "nota.test", false },
	{ "a.test.b.test", false }, { ".test", false },
};

TEST_EACH(site_is_a_host_and_its_subdomains, scopes)
{
	g_autoptr(Sites) sites = sites_new();

	ck_assert(sites_add(sites, span_of("A.test"), 1));
	ck_assert_int_eq(sites_cover(sites, scopes[row].scope), scopes[row].covered);
}

TEST(null_is_every_site_and_empty_is_none)
{
	g_autoptr(Sites) none = sites_new();

	ck_assert(sites_cover(NULL, "a.test") && !sites_cover(none, "a.test"));
	ck_assert_ptr_null(sites_copy(NULL));
}

static Sites *sites_from(const char *versions)
{
	Sites *sites = NULL;

	ck_assert(!versions || reader_document(JSON(versions), 8, sites_read_versions, &sites, NULL));
	return sites;
}

/* Sites, a limit, and what is within it. */
static const char *const limits[][3] = {
	{ "{'a.test':5,'b.test':6}", NULL, "'within':{'a.test':5,'b.test':6}" },
	{ NULL, "{'a.test':1}", "'within':{'a.test':1}" },
	{ "{'a.test':5,'b.test':6}", "{'a.test':1,'c.test':1}", "'within':{'a.test':5}" },
	{ "{'x.a.test':5}", "{'a.test':1}", "'within':{'x.a.test':5}" },
	{ "{'a.test':5}", "{'x.a.test':9}", "'within':{'x.a.test':5}" },
	{ "{'a.test':5,'x.a.test':2}", "{'x.a.test':1}", "'within':{'x.a.test':5}" },
	{ "{'a.test':5}", "{'nota.test':1}", "" },
	{ "{}", "{'a.test':1}", "" },
};

TEST_EACH(limit_leaves_the_narrower_site_with_its_own_version, limits)
{
	g_autoptr(Sites) sites = sites_from(limits[row][0]), limit = sites_from(limits[row][1]);
	g_autoptr(Sites) within = sites_within(sites, limit);
	g_auto(Buffer) out = { 0 };

	ck_assert_ptr_nonnull(within);
	sites_write_versions(&out, "within", within);
	assert_written(&out, limits[row][2]);
}

TEST(every_site_without_a_limit_is_every_site)
{
	ck_assert_ptr_null(sites_within(NULL, NULL));
}

TEST(removing_a_site_takes_its_scopes_of_every_kind)
{
	g_autoptr(Sites) sites = sites_from("{'a.test':1}");
	g_autoptr(State) state = state_from(
		JSON("{'cookies':[{'name':'n','value':'1','domain':'.a.test'}],"
	             "'local_storage':{'https://x.a.test':{'k':'2'},'https://nota.test':{'k':'3'}}}"));

	sites_remove_from(sites, state);
	assert_state(state, "{'local_storage':{'https://nota.test':{'k':'3'}}}");
	ck_assert(!state_has_scope(state, (Scope){ KIND_COOKIES, ".a.test" }));
	sites_remove_from(NULL, state);
	ck_assert_uint_eq(state_count(state), 0);
}

TEST(scope_takes_the_highest_version_of_its_sites)
{
	g_autoptr(Sites) sites = sites_from("{'a.test':5,'old.a.test':2,'new.a.test':9}");

	ck_assert_int_eq(sites_version_for(sites, "old.a.test"), 5);
	ck_assert_int_eq(sites_version_for(sites, "https://x.new.a.test"), 9);
	ck_assert_int_eq(sites_version_for(sites, "b.test"), 0);
	ck_assert_int_eq(sites_get(sites, span_of("old.a.test")), 2);
	ck_assert_int_eq(sites_get(sites, span_of("x.a.test")), 0);
}

TEST(copy_is_independent_and_both_are_written_sorted)
{
	g_autoptr(Sites) sites = NULL;
	g_auto(Buffer) out = { 0 };

	ck_assert(reader_document(JSON("['b.test','.A.test','a.test']"), 8, sites_read_names, &sites, NULL));

	g_autoptr(Sites) copy = sites_copy(sites);

	sites_add(sites, span_of("b.test"), 7);
	sites_write_names(&out, "names", sites);
	sites_write_versions(&out, "copy", copy);
	assert_written(&out, "'names':['a.test','b.test'],'copy':{'a.test':1,'b.test':1}");
}

TEST(empty_list_of_names_is_written_since_it_differs_from_all)
{
	g_autoptr(Sites) none = sites_new();
	g_auto(Buffer) out = { 0 };

	sites_write_names(&out, "all", NULL);
	sites_write_versions(&out, "versions", none);
	sites_write_names(&out, "none", none);
	assert_written(&out, "'none':[]");
}

static const char *const not_sites[] = { "'https://b.test'", "7", "null" };

TEST_EACH(name_that_is_no_site_is_refused, not_sites)
{
	g_autoptr(Sites) sites = NULL;
	g_autoptr(GError) error = NULL;

	reader_document(unit_json("['a.test',%s]", not_sites[row]), 8, sites_read_names, &sites, &error);
	assert_problem(error, PROBLEM_INVALID_BODY, "/1 must be a host name");
}
