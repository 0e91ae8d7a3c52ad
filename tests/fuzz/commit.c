/* Any bytes as a commit's body: one that is taken merges into a row that can be read back unchanged,
 * and the service merges it as the plain rules do. */
#include "lib/commit.h"
#include "fcgi/delta.h"
#include "fcgi/forecast.h"
#include "tests/fuzz/target.h"
#include "tests/unit/fcgi/rows.h"

#define DEPTH 64
#define NOW_MS 1800000000000

static Commit *commit_parse(Span body, GError **error)
{
	g_autoptr(Commit) commit = commit_new();

	return reader_document(body, DEPTH, commit_read, commit, error) ? g_steal_pointer(&commit) : NULL;
}

static void assert_same(const State *a, const State *b)
{
	g_assert(state_count(a) == state_count(b));
	STATE_FOR_EACH(entry, a)
		g_assert(entry_equal(entry, state_find(b, entry)) && entry->ms == state_find(b, entry)->ms);
}

static void merge_and_store(const Commit *commit)
{
	g_autoptr(State) current = state_copy(commit->base);
	g_autoptr(GArray) changes = merge_list_changes(commit->base, &commit->export);
	g_auto(Buffer) reply = { 0 };
	Span whole;

	ARRAY_FOR_EACH(Change, change, changes)
		merge_apply(current, change, commit->base_version % 2, NOW_MS);

	g_autoptr(State) stored = state_new();

	for (Kind kind = 0; kind < KIND_COUNT; kind++) {
		g_auto(Buffer) row = row_pack(current, kind);
		g_autoptr(State) entries = row_unpack(buffer_span(&row), kind);

		g_assert(entries);
		STATE_FOR_EACH(entry, entries)
			state_put(stored, entry);
	}
	assert_same(current, stored);
	buffer_add_text(&reply, "{\"state\":");
	export_write(&reply, &(Export){ .entries = stored });

	size_t start = reply.len;

	ARRAY_FOR_EACH(const Change, change, changes)
		merge_add_skipped(&reply, start, change);
	buffer_add_char(&reply, '}');
	g_assert(reader_document(buffer_span(&reply), DEPTH, shape_any, &whole, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Span body = { (const char *)data, size };
	g_autoptr(GError) error = NULL;
	g_autoptr(Commit) commit = commit_parse(body, &error);
	g_autoptr(Delta) delta = delta_read(body, DEPTH, NULL);
	g_auto(Forecast) forecast = { 0 };
	g_auto(Buffer) written = { 0 };
	bool is_json = forecast_commit(body, DEPTH, &forecast, NULL);

	g_assert(is_json == (commit || error->code == PROBLEM_INVALID_BODY));
	g_assert(!delta == !commit);
	if (!commit) {
		g_assert(problem_info(error)->status == 400 && g_utf8_validate(error->message, -1, NULL));
		return 0;
	}
	commit_write(&written, commit);

	g_autoptr(Commit) again = commit_parse(buffer_span(&written), NULL);

	g_assert(again);
	assert_same(commit->export.entries, again->export.entries);
	assert_same(commit->export.tombstones, again->export.tombstones);
	merge_and_store(commit);
	assert_merges_agree(body, commit->base, 1, NOW_MS);
	return 0;
}
