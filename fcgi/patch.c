#include "fcgi/patch.h"

#include "fcgi/table.h"
#include "lib/host.h"

/* A scope with changes, and the row that they go to. */
typedef struct {
	Row *row;
	const DeltaScope *scope;
	size_t weighed_bytes; /* of the row, in its first target; 0 if not known */
} Target;

struct Patch {
	Profile *profile;
	const Delta *delta;
	gint64 now_ms;
	GArray *targets;       /* by row, and then in the order of a state */
	GPtrArray *neighbours; /* the rows that have no changes but share their hosts with one that has */
};

/* Takes each key of a row in order, with what is stored and what is to be. Either may be NULL.
 * They are the same pointer where nothing changes. */
typedef void (*OutcomeFunc)(void *data, const Entry *stored, const Entry *result);

/* One row's stored entries and its changes, walked side by side. */
typedef struct {
	const Patch *patch;
	const Target *target, *end;
	guint32 number; /* of the next change */
	DeltaChange next;
	OutcomeFunc take;
	void *data;
} Walk;

/* Returns whether any of the scope's changes is left. */
static bool screen(const Patch *patch, const DeltaScope *scope, Sites *allowed)
{
	bool covered = sites_cover(allowed, scope->scope.name), left = false;
	bool fenced = history_fences(&patch->profile->history, delta_commit(patch->delta), scope->scope.name);

	for (guint32 number = scope->first; number < scope->end && !left; number++) {
		guint8 *skip = delta_skip(patch->delta, number);

		if (!covered)
			*skip = SKIP_SITE_NOT_ALLOWED;
		else if (fenced && !*skip)
			*skip = SKIP_SITE_CLEARED;
		left = !*skip;
	}
	return left;
}

static int compare_rows(const void *a, const void *b)
{
	guintptr first = (guintptr)((const Target *)a)->row, second = (guintptr)((const Target *)b)->row;

	return (first > second) - (first < second);
}

Patch *patch_new(Profile *profile, const Delta *delta, Sites *allowed, gint64 now_ms)
{
	Patch *patch = g_new(Patch, 1);

	*patch = (Patch){ profile, delta, now_ms, g_array_new(FALSE, FALSE, sizeof(Target)),
		          g_ptr_array_new() };
	ARRAY_FOR_EACH(const DeltaScope, scope, delta_scopes(delta))
		if (screen(patch, scope, allowed))
			g_array_append_vals(patch->targets,
			                    &(Target){ profile_row_for(profile, scope->scope), scope, 0 }, 1);

	/* The sort is stable. */
	g_array_sort(patch->targets, compare_rows);
	return patch;
}

void patch_prepare_weighing(Patch *patch)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	ARRAY_FOR_EACH(const Target, target, patch->targets)
		g_hash_table_add(seen, target->row);
	ARRAY_FOR_EACH(const Target, target, patch->targets) {
		for (Kind kind = 0; kind < KIND_COUNT; kind++) {
			Row *row = profile_row_beside(patch->profile, target->row, kind);

			if (g_hash_table_add(seen, row))
				g_ptr_array_add(patch->neighbours, row);
		}
	}
}

void patch_free(Patch *patch)
{
	g_array_unref(patch->targets);
	g_ptr_array_unref(patch->neighbours);
	g_free(patch);
}

static void go_to(Walk *walk, const Target *target, guint32 number)
{
	walk->target = target;
	if (target == walk->end)
		return;
	walk->number = MAX(number, target->scope->first);
	delta_get(walk->patch->delta, target->scope, walk->number, &walk->next);
}

/* Decides the next change, given the stored entry of its key, which may be NULL. */
static void pass_change(Walk *walk, const Entry *stored)
{
	const Patch *patch = walk->patch;
	bool base_is_current = delta_commit(patch->delta)->base_version == patch->profile->history.version;
	Entry merged;

	if (merge_decide(&walk->next.change, stored, base_is_current, patch->now_ms, &merged)) {
		walk->take(walk->data, stored, merged.value.data ? &merged : NULL);
	} else {
		*delta_skip(patch->delta, walk->number) = (guint8)walk->next.change.skip;
		walk->take(walk->data, stored, stored);
	}
	if (walk->number + 1 < walk->target->scope->end)
		go_to(walk, walk->target, walk->number + 1);
	else
		go_to(walk, walk->target + 1, 0);
}

/* Whether the next change comes before an entry, is for it, or comes after it. */
static int compare_next(const Walk *walk, const Entry *stored)
{
	if (walk->target == walk->end)
		return 1;

	int order = scope_compare(walk->next.entry.scope, stored->scope);

	return order ? order : span_compare(walk->next.entry.name, stored->name);
}

static void pass_stored(void *data, const Entry *stored)
{
	Walk *walk = data;
	int order;

	while ((order = compare_next(walk, stored)) < 0)
		pass_change(walk, NULL);
	if (order == 0)
		pass_change(walk, stored);
	else
		walk->take(walk->data, stored, stored);
}

static Row *row_at(const Patch *patch, guint index)
{
	return index < patch->targets->len ? g_array_index(patch->targets, Target, index).row : NULL;
}

/* Walks the row of the target at `*index`, and moves that on to the next row's. */
static bool walk_row(const Patch *patch, guint *index, OutcomeFunc take, void *data, GError **error)
{
	const Target *first = &g_array_index(patch->targets, Target, *index);
	Walk walk = { patch, .end = first, .take = take, .data = data };

	for (; row_at(patch, *index) == first->row; (*index)++)
		walk.end++;
	go_to(&walk, first, 0);
	if (!profile_scan_row(patch->profile, first->row, pass_stored, &walk, error))
		return false;
	while (walk.target < walk.end)
		pass_change(&walk, NULL);
	return true;
}

typedef struct {
	TableKey key;
	gint64 bytes, growth;
} HostRecord;

typedef struct {
	Table *hosts;
	Buffer scope;     /* of the last entry */
	HostRecord *host; /* of the same */
	size_t row_bytes;
} Scales;

static void weigh_entry(void *data, const Entry *stored, const Entry *result)
{
	Scales *scales = data;
	const Entry *key = result ? result : stored;
	gint64 bytes = result ? (gint64)entry_size(result) : 0;

	if (!key)
		return;
	if (!scales->host || strcmp(scales->scope.data, key->scope.name) != 0) {
		buffer_truncate(&scales->scope, 0);
		buffer_add_text(&scales->scope, key->scope.name);
		scales->host = table_record(scales->hosts,
		                            table_find(scales->hosts, 0, host_of(key->scope.name), true));
	}
	scales->host->bytes += bytes;
	scales->host->growth += bytes - (stored ? (gint64)entry_size(stored) : 0);
	if (result)
		scales->row_bytes += (size_t)bytes + row_framing_bytes(result->scope.kind);
}

static void weigh_stored(void *scales, const Entry *stored)
{
	weigh_entry(scales, stored, stored);
}

static void find_largest_host(const Table *hosts, Forecast *forecast)
{
	const HostRecord *largest = NULL;

	for (guint32 number = 0; number < table_count(hosts); number++) {
		const HostRecord *host = table_record(hosts, number);

		if (host->growth > 0 && (!largest || host->bytes > largest->bytes))
			largest = host;
	}
	forecast->largest_host = largest ? g_strdup(table_name(hosts, &largest->key).data) : NULL;
	forecast->host_bytes = largest ? largest->bytes : 0;
}

bool patch_weigh(Patch *patch, Forecast *forecast, GError **error)
{
	g_autoptr(Table) hosts = table_new(sizeof(HostRecord));
	Scales scales = { .hosts = hosts };
	bool walked = true;
	guint index = 0;

	forecast->profile_bytes = patch->profile->size;
	for (const Row *row; walked && (row = row_at(patch, index));) {
		Target *first = &g_array_index(patch->targets, Target, index);

		scales.row_bytes = 0;
		walked = walk_row(patch, &index, weigh_entry, &scales, error);
		first->weighed_bytes = scales.row_bytes ? ROW_EMPTY_BYTES + scales.row_bytes : 0;
		forecast->profile_bytes += (gint64)first->weighed_bytes - row_stored_bytes(&row->plain);
	}
	for (guint i = 0; walked && i < patch->neighbours->len; i++)
		walked = profile_scan_row(patch->profile, patch->neighbours->pdata[i], weigh_stored, &scales,
		                          error);
	find_largest_host(hosts, forecast);
	buffer_clear(&scales.scope);
	return walked;
}

typedef struct {
	RowWriter writer;
	bool changed;
} Rewrite;

static void write_entry(void *data, const Entry *stored, const Entry *result)
{
	Rewrite *rewrite = data;

	rewrite->changed |= result != stored;
	if (result)
		row_add(&rewrite->writer, result);
}

bool patch_apply(Patch *patch, GError **error)
{
	bool walked = true;
	guint index = 0;

	for (Row *row; walked && (row = row_at(patch, index));) {
		size_t bytes = g_array_index(patch->targets, Target, index).weighed_bytes;
		Rewrite rewrite = { 0 };

		/* Growing a large row would take twice its size again. */
		bytes = bytes ? bytes : row->sealed.len;
		buffer_reserve(&rewrite.writer.plain, bytes + bytes / 16);
		walked = walk_row(patch, &index, write_entry, &rewrite, error);
		if (walked && rewrite.changed)
			profile_set_row(patch->profile, row, row_finish(&rewrite.writer));
		row_writer_clear(&rewrite.writer);
	}
	return walked;
}
