#include "lib/commit.h"
#include "tests/unit/states.h"

#define REQUIRED "'base_version':0,'base_state':{},'new_state':{}"
#define STATE(value) "{'cookies':[],'local_storage':{'https://a.test':{'k':'" value "'}}," EMPTY_LISTS "}"

static const char *const bodies[] = {
	"{'base_version':7,'base_state':" STATE("1") ",'new_state':" STATE("2") "}",
	"{'base_version':7,'run_id':'r','writer':'w','sequence':0,'base_state':" STATE(
		"1") ",'new_state':" STATE("2") "}",
};

TEST_EACH(commit_is_written_as_it_was_read, bodies)
{
	g_autoptr(Commit) commit = commit_parse(JSON(bodies[row]), 64, NULL);
	g_auto(Buffer) out = { 0 };

	ck_assert_int_eq(commit->base_version, 7);
	assert_state(commit->base, STATE("1"));
	assert_state(commit->export.entries, STATE("2"));
	commit_write(&out, commit);
	assert_written(&out, bodies[row]);
}

TEST(new_commit_outlives_the_text_that_was_read_into_it)
{
	g_autoptr(Commit) commit = commit_new();
	g_autofree char *body = g_strdup(JSON(bodies[0]).data);

	ck_assert(reader_document(span_of(body), 64, commit_read, commit, NULL));
	memset(body, ' ', strlen(body));
	assert_state(commit->base, STATE("1"));
	assert_state(commit->export.entries, STATE("2"));
}

static const char *const wrong[][2] = {
	{ "{'base_state':{},'new_state':{}}", "/base_version is required" },
	{ "{'base_version':0,'new_state':{}}", "/base_state is required" },
	{ "{'base_version':0,'base_state':{},'new_state':null}", "/new_state is required" },
	{ "{'base_version':'0'}", "/base_version must be a whole number" },
	{ "{'base_state':{'cookies':[{}]}}", "/base_state/cookies/0/name is required" },
	{ "{" REQUIRED ",'user_id':'ann'}", "/user_id is not a known member" },
	{ "{" REQUIRED ",'run_id':''}", "/run_id must be a string of" },
	{ "{" REQUIRED ",'writer':'w'}", "/sequence is required with a writer" },
	{ "{" REQUIRED ",'sequence':0}", "/writer is required with a sequence" },
};

TEST_EACH(wrong_body_is_refused, wrong)
{
	g_autoptr(GError) error = NULL;

	ck_assert_ptr_null(commit_parse(JSON(wrong[row][0]), 64, &error));
	assert_problem(error, PROBLEM_INVALID_BODY, wrong[row][1]);
}

TEST(nesting_counts_from_the_top_of_the_body)
{
	Span body = JSON(
		"{'base_version':0,'base_state':{},'new_state':{'indexed_db':{'http://a':{'db':[[]]}}}}");
	g_autoptr(GError) error = NULL;
	g_autoptr(Commit) fits = commit_parse(body, 6, NULL);

	ck_assert_ptr_nonnull(fits);
	ck_assert_ptr_null(commit_parse(body, 5, &error));
	assert_problem(error, PROBLEM_TOO_DEEP, "limit of 5 levels");
}
