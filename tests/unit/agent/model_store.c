#include "tests/unit/agent/model_store.h"

#include "tests/unit/states.h"

void model_store_init(ModelStore *store)
{
	history_init(&store->history);
	store->state = state_new();
}

void model_store_clear(ModelStore *store)
{
	history_clear(&store->history);
	state_free(store->state);
}

static Snapshot *reply(const ModelStore *store, const GArray *changes)
{
	g_auto(Buffer) json = { 0 };
	g_autoptr(GError) error = NULL;
	const History *history = &store->history;

	buffer_add_char(&json, '{');
	stamp_write(&json, &(Stamp){ .cleared_at_version = history->cleared_at_version,
	                             .cleared_sites = history->cleared_sites });
	json_encode_count_member(&json, "version", history->version);
	if (changes) {
		size_t start = json.len;

		ARRAY_FOR_EACH(const Change, change, changes)
			merge_add_skipped(&json, start, change);
	} else {
		json_encode_name(&json, "state");
		export_write(&json, &(Export){ .entries = store->state });
	}
	buffer_add_char(&json, '}');

	Snapshot *snapshot = snapshot_parse(buffer_span(&json), &error);

	assert_no_error(error);
	snapshot->etag = g_strdup_printf("%" G_GINT64_FORMAT, history->version);
	return snapshot;
}

Snapshot *model_store_snapshot(const ModelStore *store, const char *etag)
{
	return etag && g_ascii_strtoll(etag, NULL, 10) == store->history.version ? NULL : reply(store, NULL);
}

Snapshot *model_store_commit(ModelStore *store, Span body, gint64 now_ms, GError **error)
{
	g_autoptr(Commit) commit = commit_parse(body, READER_MAX_DEPTH, NULL);

	assert_that(commit, "the service would refuse %s", unit_show(body));

	g_autoptr(GArray) changes = merge_list_changes(commit->base, &commit->export);

	if (!history_check_base(&store->history, commit, error))
		return NULL;
	if (history_has_applied(&store->history, commit))
		return reply(store, changes);
	ARRAY_FOR_EACH(Change, change, changes) {
		if (!change->skip && history_fences(&store->history, commit, change->entry->scope.name))
			change->skip = SKIP_SITE_CLEARED;
		merge_apply(store->state, change, commit->base_version == store->history.version, now_ms);
	}
	history_add_commit(&store->history, commit);
	return reply(store, changes);
}

void model_store_delete(ModelStore *store, const char *site)
{
	g_autoptr(Sites) sites = site ? sites_new() : NULL;

	if (site)
		sites_add(sites, span_of(site), 1);
	sites_remove_from(sites, store->state);
	history_add_clear(&store->history, sites);
}
