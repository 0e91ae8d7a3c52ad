#include "tests/unit/fcgi/rows.h"

#include "fcgi/patch.h"

Buffer row_pack(const State *state, Kind kind)
{
	g_auto(RowWriter) writer = { 0 };

	STATE_FOR_EACH(entry, state)
		if (entry->scope.kind == kind)
			row_add(&writer, entry);
	return row_finish(&writer);
}

static void put_entry(void *state, const Entry *entry)
{
	state_put(state, entry);
}

State *row_unpack(Span plain, Kind kind)
{
	g_autoptr(State) state = state_new();

	return row_scan(plain, kind, put_entry, state) ? g_steal_pointer(&state) : NULL;
}

static void pack_all(Buffer *out, const State *state)
{
	for (Kind kind = 0; kind < KIND_COUNT; kind++) {
		g_auto(Buffer) plain = row_pack(state, kind);

		buffer_add_field(out, buffer_span(&plain));
	}
}

/* Each row must be just what packing its entries gives, as only then is it in order. */
static State *entries_of(const Profile *profile)
{
	State *all = state_new();
	gint64 size = 0;

	TREE_FOR_EACH(node, profile->rows) {
		const Row *row = g_tree_node_value(node);
		Kind kind = (Kind)row->id[SITE_ID_BYTES - 1];
		Span plain = buffer_span(&row->plain);
		g_autoptr(State) state = row_unpack(plain, kind);

		g_assert(state);

		g_auto(Buffer) packed = row_pack(state, kind);

		g_assert(span_equal(plain, buffer_span(&packed)));
		row_scan(plain, kind, put_entry, all);
		size += row_stored_bytes(&packed);
	}
	g_assert(size == profile->size);
	return all;
}

void fill_rows(Profile *profile, const State *state)
{
	STATE_FOR_EACH_SCOPE(scope, state) {
		Row *row = profile_row_for(profile, *scope);

		g_assert(profile_open_row(profile, row, NULL));

		g_autoptr(State) entries = row_unpack(buffer_span(&row->plain), scope->kind);

		STATE_FOR_EACH_IN(entry, state, *scope)
			state_put(entries, entry);
		profile_set_row(profile, row, row_pack(entries, scope->kind));
	}
}

static State *merge_as_the_service(Span body, const State *current, gint64 version, gint64 now_ms,
                                   Buffer *skipped)
{
	SealKey key = { 0 };
	g_autoptr(Profile) profile = profile_new(&(Owner){ 0 }, &key);
	g_autoptr(Delta) delta = delta_read(body, READER_MAX_DEPTH, NULL);
	g_auto(Forecast) forecast = { 0 };

	g_assert(delta);
	profile->history.version = version;
	fill_rows(profile, current);

	g_autoptr(Patch) patch = patch_new(profile, delta, NULL, now_ms);

	patch_prepare_weighing(patch);
	g_assert(patch_weigh(patch, &forecast, NULL) && patch_apply(patch, NULL));
	g_assert(forecast.profile_bytes <= profile->size);
	delta_write_skipped(delta, skipped);
	return entries_of(profile);
}

static State *merge_by_the_rules(Span body, const State *current, gint64 version, gint64 now_ms,
                                 Buffer *skipped)
{
	g_autoptr(Commit) commit = commit_new();
	State *merged = state_copy(current);

	g_assert(reader_document(body, READER_MAX_DEPTH, commit_read, commit, NULL));

	g_autoptr(GArray) changes = merge_list_changes(commit->base, &commit->export);

	ARRAY_FOR_EACH(Change, change, changes) {
		merge_apply(merged, change, commit->base_version == version, now_ms);
		merge_add_skipped(skipped, 0, change);
	}
	return merged;
}

void assert_merges_agree(Span body, const State *current, gint64 version, gint64 now_ms)
{
	g_auto(Buffer) actual = { 0 }, expected = { 0 };
	g_autoptr(State) served = merge_as_the_service(body, current, version, now_ms, &actual);
	g_autoptr(State) ruled = merge_by_the_rules(body, current, version, now_ms, &expected);

	pack_all(&actual, served);
	pack_all(&expected, ruled);
	g_assert(span_equal(buffer_span(&actual), buffer_span(&expected)));
}
