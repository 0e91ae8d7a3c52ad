#include "cdp-agent/sync/ledger.h"

#include "cdp-agent/sync/notes.h"
#include "lib/host.h"

/* A browser writes its profile within a minute. This also covers one that stays down for a while. */
#define DELETED_KEPT_MS ((gint64)24 * 3600 * 1000)

void ledger_init(Ledger *ledger)
{
	*ledger = (Ledger){ .base = state_new(),
		            .state = state_new(),
		            .deleted = state_new(),
		            .aside = state_new(),
		            .sites_wiped_at = sites_new() };

	/* New in each process, so that two copies of one work folder are not taken for retries of each other.
	 */
	ledger->writer = g_uuid_string_random();
}

void ledger_clear(Ledger *ledger)
{
	ledger_drop_flight(ledger);
	stamp_clear(&ledger->stamp);
	state_free(ledger->base);
	state_free(ledger->state);
	state_free(ledger->deleted);
	state_free(ledger->aside);
	g_tree_unref(ledger->sites_wiped_at);
	g_free(ledger->etag);
	g_free(ledger->writer);
}

bool ledger_record(Ledger *ledger, Change *change, gint64 now_ms)
{
	if (!merge_apply(ledger->state, change, false, now_ms))
		return false;
	ledger->is_settled = false;
	if (change->type == CHANGE_DELETE)
		state_put_key(ledger->deleted, change->entry, now_ms);
	else
		state_remove(ledger->deleted, change->entry);
	return true;
}

GArray *ledger_unsent(const Ledger *ledger)
{
	g_auto(Export) none = export_of(NULL);
	Export now = { ledger->state, none.observed, none.tombstones, none.ages };
	GArray *changes = merge_list_changes(ledger->base, &now);

	STATE_FOR_EACH(entry, ledger->base) {
		Change deletion = { .type = CHANGE_DELETE, .entry = entry, .before = entry };

		if (!state_find(ledger->state, entry))
			g_array_append_val(changes, deletion);
	}
	return changes;
}

bool ledger_may_send(const Ledger *ledger, const Change *change)
{
	return !ledger->read_only && sites_cover(ledger->stamp.sites, change->entry->scope.name) &&
	       (change->type == CHANGE_DELETE ||
	        !entry_same_value(state_find(ledger->aside, change->entry), change->entry));
}

size_t ledger_count_sendable(const Ledger *ledger)
{
	g_autoptr(GArray) changes = ledger_unsent(ledger);
	size_t count = 0;

	ARRAY_FOR_EACH(const Change, change, changes)
		count += ledger_may_send(ledger, change);
	return count;
}

static size_t count_changes(const Commit *commit)
{
	return state_count(commit->export.entries) + state_count(commit->export.tombstones);
}

bool ledger_begin_flight(Ledger *ledger)
{
	if (ledger->is_settled && !ledger->in_doubt)
		return false;

	g_autoptr(GArray) changes = ledger_unsent(ledger);
	g_autoptr(Commit) commit = commit_new();

	ARRAY_FOR_EACH(const Change, change, changes) {
		if (!ledger_may_send(ledger, change))
			continue;
		if (change->before)
			state_put(commit->base, change->before);
		if (change->type != CHANGE_DELETE) {
			state_put(commit->export.entries, change->entry);
			continue;
		}
		state_put_key(commit->export.tombstones, change->entry, 0);
		state_add_scope(commit->export.observed, change->entry->scope);
	}
	ledger->is_settled = ledger->read_only || (!count_changes(commit) && !ledger->in_doubt);
	if (ledger->is_settled)
		return false;
	commit->writer = g_strdup(ledger->writer);
	commit->sequence = ++ledger->sequence;
	ledger->flight = g_steal_pointer(&commit);
	ledger->flight_was_sent = false;
	ledger->in_doubt = false;
	return true;
}

void ages_from_times(State *ages, const State *entries, gint64 now_ms)
{
	STATE_FOR_EACH(entry, entries)
		if (entry->ms)
			state_put_key(ages, entry, MAX(now_ms - entry->ms, 1));
}

void times_from_ages(State *entries, const State *ages, gint64 now_ms)
{
	STATE_FOR_EACH(age, ages) {
		const Entry *entry = state_find(entries, age);

		if (entry)
			state_put(entries, &(Entry){ entry->scope, entry->name, entry->value,
			                             MAX(now_ms - age->ms, 1) });
	}
}

void ledger_write_flight(const Ledger *ledger, Buffer *out, const char *run_id, gint64 now_ms)
{
	Commit body = *ledger->flight;
	g_autoptr(State) ages = state_new();

	ages_from_times(ages, body.export.entries, now_ms);
	body.export.ages = ages;
	body.run_id = (char *)run_id;
	body.base_version = ledger->stamp.version;
	commit_write(out, &body);
}

void ledger_narrow_flight(Ledger *ledger)
{
	if (!ledger->flight)
		return;
	sites_keep_in(ledger->stamp.sites, ledger->flight->export.entries);
	sites_keep_in(ledger->stamp.sites, ledger->flight->export.tombstones);
}

void ledger_drop_flight(Ledger *ledger)
{
	g_clear_pointer(&ledger->flight, commit_free);
}

size_t ledger_land_flight(Ledger *ledger, const Snapshot *reply, gint64 now_ms)
{
	size_t count = count_changes(ledger->flight);

	STATE_FOR_EACH(entry, ledger->flight->export.entries)
		state_put(ledger->base, entry);
	STATE_FOR_EACH(tombstone, ledger->flight->export.tombstones)
		state_remove(ledger->base, tombstone);
	ledger_drop_flight(ledger);
	g_clear_pointer(&ledger->etag, g_free);
	if (reply->stamp.version != ledger->stamp.version + 1)
		return count;

	/* Ours was the only commit since. The reply to a repeat does not say what was skipped. */
	ledger->stamp.version++;
	ledger->synced_ms = now_ms;
	if (!ledger->flight_was_sent && !state_count(reply->skipped))
		ledger->etag = g_strdup(reply->etag);
	return count;
}

static int largest_first(const void *a, const void *b)
{
	size_t first = entry_size(*(const Entry *const *)a), second = entry_size(*(const Entry *const *)b);

	return (first < second) - (first > second);
}

bool ledger_set_aside(Ledger *ledger, const char *host, State *notes)
{
	g_autoptr(GPtrArray) entries = g_ptr_array_new();
	size_t total = 0, given_up = 0;

	STATE_FOR_EACH(entry, ledger->flight->export.entries) {
		if (host && !span_is(host_of(entry->scope.name), host))
			continue;
		g_ptr_array_add(entries, (void *)entry);
		total += entry_size(entry);
	}
	g_ptr_array_sort(entries, largest_first);
	for (guint i = 0; i < entries->len && given_up * 2 < total; i++) {
		state_put(ledger->aside, entries->pdata[i]);
		notes_add(notes, entries->pdata[i], NOTE_TOO_LARGE);
		given_up += entry_size(entries->pdata[i]);
	}
	ledger_drop_flight(ledger);
	return given_up > 0;
}

/* A clear is new if it is not the known one. Versions cannot be compared, as a restore makes them repeat. */
bool ledger_find_clears(const Ledger *ledger, const Snapshot *snapshot, Sites **sites)
{
	const Stamp *known = &ledger->stamp, *shown = &snapshot->stamp;

	*sites = NULL;
	if (shown->cleared_at_version && shown->cleared_at_version != known->cleared_at_version)
		return true;
	if (!shown->cleared_sites)
		return false;
	TREE_FOR_EACH(node, shown->cleared_sites) {
		const Site *site = g_tree_node_value(node);

		if (known->cleared_sites && sites_get(known->cleared_sites, site->name) == site->version)
			continue;
		if (!*sites)
			*sites = sites_new();
		sites_add(*sites, site->name, 1);
	}
	return *sites != NULL;
}

bool ledger_was_cleared(const Ledger *ledger, const char *scope)
{
	return ledger->stamp.cleared_at_version ||
	       (ledger->stamp.cleared_sites && sites_cover(ledger->stamp.cleared_sites, scope));
}

void ledger_wipe(Ledger *ledger, Sites *sites)
{
	State *states[] = { ledger->base, ledger->state, ledger->deleted, ledger->aside };

	for (size_t i = 0; i < G_N_ELEMENTS(states); i++)
		sites_remove_from(sites, states[i]);
	ledger->wipes++;
	if (!sites) {
		ledger->all_wiped_at = ledger->wipes;
		g_tree_remove_all(ledger->sites_wiped_at);
		return;
	}
	TREE_FOR_EACH(node, sites)
		sites_add(ledger->sites_wiped_at, ((const Site *)g_tree_node_value(node))->name,
		          ledger->wipes);
}

bool ledger_wiped_since(const Ledger *ledger, gint64 wipes, Scope scope)
{
	return ledger->wipes > wipes && (ledger->all_wiped_at > wipes ||
	                                 sites_version_for(ledger->sites_wiped_at, scope.name) > wipes);
}

/* What the store has lost is offered as new, and as no younger than the last contact with the old store. */
static void offer_again(Ledger *ledger)
{
	STATE_FOR_EACH(entry, ledger->state) {
		if (entry_same_value(state_find(ledger->base, entry), entry) || !entry->ms) {
			Entry dated = { entry->scope, entry->name, entry->value, ledger->synced_ms };

			state_put(ledger->state, &dated);
		}
	}
	STATE_FOR_EACH(entry, ledger->state)
		state_remove(ledger->base, entry);
}

/* Returns whether the base now differs from the snapshot. */
static bool carry_over(const Ledger *ledger, Change *change, State *base, State *state)
{
	const Entry *stored = state_find(base, change->entry);
	bool contested = (stored || change->before) && !entry_same_value(stored, change->before);

	/* The service judges between two new values by their ages. Anything else that is contested has lost.
	 */
	if (contested && (change->type != CHANGE_SET || !ledger_may_send(ledger, change) ||
	                  entry_same_value(stored, change->entry)))
		return false;
	if (change->type == CHANGE_DELETE)
		state_remove(state, change->entry);
	else
		state_put(state, change->entry);
	if (contested && change->before)
		state_put(base, change->before);
	else if (contested)
		state_remove(base, change->entry);
	return contested;
}

static void note_deletions(Ledger *ledger, const State *state, gint64 now_ms)
{
	STATE_FOR_EACH(key, ledger->deleted)
		if (state_find(state, key) || now_ms - key->ms > DELETED_KEPT_MS)
			state_remove(ledger->deleted, key);
	STATE_FOR_EACH(entry, ledger->state)
		if (!state_find(state, entry))
			state_put_key(ledger->deleted, entry, now_ms);
	STATE_FOR_EACH(entry, ledger->aside)
		if (!entry_same_value(state_find(state, entry), entry))
			state_remove(ledger->aside, entry);
}

void ledger_take_snapshot(Ledger *ledger, Snapshot *snapshot, bool restored, gint64 now_ms)
{
	State *base = g_steal_pointer(&snapshot->state), *state = state_copy(base);

	ledger->is_settled = false;
	if (restored)
		offer_again(ledger);
	stamp_clear(&ledger->stamp);
	ledger->stamp = snapshot->stamp;
	snapshot->stamp = (Stamp){ 0 };

	g_autoptr(GArray) unsent = ledger_unsent(ledger);

	ARRAY_FOR_EACH(Change, change, unsent)
		if (carry_over(ledger, change, base, state))
			g_clear_pointer(&snapshot->etag, g_free);
	note_deletions(ledger, state, now_ms);
	state_replace(&ledger->base, base);
	state_replace(&ledger->state, state);
	g_free(ledger->etag);
	ledger->etag = g_steal_pointer(&snapshot->etag);
	ledger->synced_ms = now_ms;
}
