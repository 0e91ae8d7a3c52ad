#include "lib/history.h"
#include "tests/unit/states.h"

static History new_history(void)
{
	History history;

	history_init(&history);
	return history;
}

static Commit by_writer(int writer, gint64 sequence)
{
	return (Commit){ .writer = (char *)unit_json("writer %d", writer).data, .sequence = sequence };
}

static void add_commit(History *history, int writer, gint64 sequence)
{
	Commit commit = by_writer(writer, sequence);

	history_add_commit(history, &commit);
}

static bool has_applied(const History *history, int writer, gint64 sequence)
{
	Commit commit = by_writer(writer, sequence);

	return history_has_applied(history, &commit);
}

static void clear_site(History *history, const char *name)
{
	g_autoptr(Sites) sites = sites_new();

	sites_add(sites, span_of(name), 1);
	history_add_clear(history, sites);
}

static GError *check_base(const History *history, gint64 base_version)
{
	GError *error = NULL;

	history_check_base(history, &(Commit){ .base_version = base_version }, &error);
	return error;
}

TEST(base_must_lie_between_the_clear_and_the_version)
{
	g_auto(History) history = new_history();

	add_commit(&history, 1, 1);
	history_add_clear(&history, NULL);
	add_commit(&history, 1, 2);

	g_autoptr(GError) before = check_base(&history, 1), ahead = check_base(&history, 4);

	assert_problem(before, PROBLEM_CLEARED, "clear at version 2");
	ck_assert(!check_base(&history, 2) && !check_base(&history, 3));
	assert_problem(ahead, PROBLEM_BASE_AHEAD, "stored version 3");
}

static const struct {
	gint64 base_version;
	const char *skips; /* of the changes to .a.test, b.test, nota.test and x.a.test, then the tombstone */
} fences[] = {
	{ 0, "site_cleared;site_cleared;;site_cleared;site_cleared;" },
	{ 1, ";site_cleared;;;;" },
	{ 2, ";;;;;" },
};

TEST_EACH(site_clear_fences_only_that_site_from_older_bases, fences)
{
	g_auto(History) history = new_history();
	g_autoptr(State) base = state_new();
	g_auto(Export) export = export_from(JSON(
		"{'cookies':[{'name':'n','value':'','domain':'.a.test'},{'name':'n','value':'','domain':'b."
		"test'},"
		"{'name':'n','value':'','domain':'nota.test'}],'local_storage':{'https://x.a.test':{'k':''}},"
		"'observed_scopes':{'cookie_domains':['a.test']},'tombstones':{'cookies':[{'name':'t','"
		"domain':'a.test'}]}}"));
	g_autoptr(GArray) changes = merge_list_changes(base, &export);
	g_auto(Buffer) skips = { 0 };

	clear_site(&history, "a.test");
	clear_site(&history, "b.test");
	ck_assert_ptr_null(check_base(&history, fences[row].base_version));
	ARRAY_FOR_EACH(Change, change, changes) {
		bool fenced = history_fences(&history, &(Commit){ .base_version = fences[row].base_version },
		                             change->entry->scope.name);

		buffer_printf(&skips, "%s;", merge_skip_name(fenced ? SKIP_SITE_CLEARED : change->skip));
	}
	assert_text(buffer_span(&skips), fences[row].skips);
}

TEST(second_clear_of_a_site_moves_its_fence_and_a_full_clear_replaces_it)
{
	g_auto(History) history = new_history();

	clear_site(&history, "a.test");
	clear_site(&history, "a.test");
	ck_assert_int_eq(sites_get(history.cleared_sites, span_of("a.test")), 2);
	history_add_clear(&history, NULL);
	ck_assert_int_eq(g_tree_nnodes(history.cleared_sites), 0);
	ck_assert_int_eq(history.cleared_at_version, 3);
}

TEST(sequence_at_or_below_the_highest_is_a_repeat)
{
	g_auto(History) history = new_history();

	ck_assert(!has_applied(&history, 1, 0));
	add_commit(&history, 1, 5);
	ck_assert(has_applied(&history, 1, 4) && has_applied(&history, 1, 5));
	ck_assert(!has_applied(&history, 1, 6) && !has_applied(&history, 2, 5));
}

TEST(commit_without_a_writer_is_never_a_repeat)
{
	g_auto(History) history = new_history();

	history_add_commit(&history, &(Commit){ 0 });
	ck_assert_int_eq(history.version, 1);
	ck_assert(!history_has_applied(&history, &(Commit){ 0 }));
}

TEST(writer_silent_for_longest_is_forgotten_after_256)
{
	g_auto(History) history = new_history();

	for (int writer = 0; writer < 256; writer++)
		add_commit(&history, writer, 1);
	ck_assert(has_applied(&history, 0, 1));
	add_commit(&history, 0, 2);
	add_commit(&history, 256, 1);
	for (int writer = 0; writer <= 256; writer++)
		assert_that(has_applied(&history, writer, 1) == (writer != 1), "writer %d", writer);
}

TEST(busy_writer_does_not_push_out_the_others)
{
	g_auto(History) history = new_history();

	add_commit(&history, 1, 1);
	for (int sequence = 0; sequence < 1000; sequence++)
		add_commit(&history, 2, sequence);
	ck_assert(has_applied(&history, 1, 1) && has_applied(&history, 2, 999));
}

TEST(writers_and_fences_survive_packing_but_not_a_cut)
{
	g_auto(History) history = new_history(), whole = new_history(), cut = new_history();
	g_auto(Buffer) packed = { 0 };

	add_commit(&history, 1, 5);
	clear_site(&history, "a.test");
	history_pack(&packed, &history);
	ck_assert(history_unpack(&whole, buffer_span(&packed)));
	ck_assert(has_applied(&whole, 1, 5) && !has_applied(&whole, 1, 6));
	ck_assert_int_eq(sites_get(whole.cleared_sites, span_of("a.test")), 2);
	ck_assert(!history_unpack(&cut, (Span){ packed.data, packed.len - 1 }));
}
