#include "fcgi/forecast.h"
#include "tests/unit/fcgi/rows.h"
#include "tests/unit/states.h"

#define COOKIE "{'name':'n','value':'v','domain':'.A.test'}"

static Span body_of(const char *members)
{
	return unit_json("{'base_version':0,'base_state':{'cookies':[" COOKIE "]},'new_state':{%s}}",
	                 members);
}

static const struct {
	const char *members, *host;
	size_t host_bytes;
} states[] = {
	{ "", NULL, 0 },
	{ "'local_storage':{'https://a.test':{},'https://b.test':null},'cookies':null", NULL, 0 },
	{ "'cookies':[" COOKIE "]", "a.test", sizeof COOKIE - 1 },
	{ "'local_storage':{'http://a.test:80/':{'\\u006b':'v'}}", "a.test", 4 },
	{ "'local_storage':{'http://[::1]:81':{'k':'v'}}", "[::1]", 4 },
	{ "'local_storage':{'http://a.test':{'k':'v'},'http://x.a.test':{'k':'vvv'},'http://"
	  "A.test:81':{'k':'v'}},"
	  "'indexed_db':{'https://a.test':{'d':[]}}",
	  "a.test", 11 },
};

TEST_EACH(forecast_names_the_largest_host_and_stays_just_under_the_stored_size, states)
{
	Span body = body_of(states[row].members);
	g_autoptr(Commit) commit = commit_parse(body, 64, NULL);
	g_auto(Forecast) forecast = { 0 };
	SealKey key = { 0 };
	g_autoptr(Profile) stored = profile_new(&(Owner){ 0 }, &key);

	ck_assert(forecast_commit(body, 64, &forecast, NULL));
	fill_rows(stored, commit->export.entries);
	ck_assert_pstr_eq(forecast.largest_host, states[row].host);
	ck_assert_int_eq(forecast.host_bytes, states[row].host_bytes);
	ck_assert_int_le(forecast.profile_bytes, stored->size);
	ck_assert_int_ge(forecast.profile_bytes, stored->size * 9 / 10);
}

TEST(nesting_is_refused_as_the_parser_refuses_it)
{
	g_auto(Forecast) forecast = { 0 };
	g_autoptr(GError) error = NULL;

	ck_assert(!forecast_commit(body_of("'indexed_db':{'http://a':{'d':[[]]}}"), 5, &forecast, &error));
	assert_problem(error, PROBLEM_TOO_DEEP, "limit of 5 levels");
}
