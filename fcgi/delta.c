#include "fcgi/delta.h"

#include "fcgi/table.h"

/* A base entry, an age or an observed scope matters only beside a new entry or a tombstone, which may come
 * later in the text. They get records of their own until a table has this many. After that they are left for
 * a second reading, when it is known which of them matter. */
#define MAX_IN_CASE 65536

#define LOOK_AHEAD 8

/* A part of the body. No value starts at 0, so that is an absent one. */
typedef struct {
	guint32 at, len;
} Place;

typedef struct {
	TableKey key; /* tagged with its kind */
	guint32 rank; /* in Delta.scopes, plus 1; 0 for a scope with no change */
	bool observed;
} ScopeRecord;

typedef struct {
	TableKey key; /* tagged with the number of its scope */
	bool tombstoned;
	guint8 type, skip;
	Place value, before;
	gint64 age_ms;
} KeyRecord;

/* A change, with enough of its key that sorting seldom looks at the record. */
typedef struct {
	guint64 name_start;
	guint32 rank, number;
} Sortable;

typedef enum {
	SAYS_NOTHING,
	SAYS_BEFORE,
	SAYS_VALUE,
	SAYS_TOMBSTONED,
	SAYS_AGE
} Says;

/* Something that was read about a key, while the key's slot in the table is on its way from memory. */
typedef struct {
	Says says;
	guint32 scope, hash;
	Buffer name;
	Span value;
	gint64 ms;
} Note;

typedef enum {
	READING_ALL,
	READING_CHANGES, /* the rest of the first reading, once a table is past MAX_IN_CASE */
	READING_THE_REST
} Reading;

struct Delta {
	Span body;
	Commit *commit;
	Reading reading;
	bool may_change;
	Table *scope_table, *key_table;
	Note notes[LOOK_AHEAD];
	unsigned oldest_note;
	GArray *scopes;
	guint32 *order; /* the key record of each change */
};

void delta_free(Delta *delta)
{
	for (size_t i = 0; i < LOOK_AHEAD; i++)
		buffer_clear(&delta->notes[i].name);
	commit_free(delta->commit);
	table_free(delta->scope_table);
	table_free(delta->key_table);
	g_array_unref(delta->scopes);
	g_free(delta->order);
	g_free(delta);
}

static Place place_of(const Delta *delta, Span value)
{
	return (Place){ (guint32)(value.data - delta->body.data), (guint32)value.len };
}

static Span text_at(const Delta *delta, Place place)
{
	return place.at ? (Span){ delta->body.data + place.at, place.len } : SPAN_NONE;
}

/* Whether this reading takes something that is no change by itself. */
static bool takes_context(Delta *delta)
{
	if (delta->reading == READING_ALL &&
	    MAX(table_count(delta->scope_table), table_count(delta->key_table)) >= MAX_IN_CASE)
		delta->reading = READING_CHANGES;
	return delta->reading != READING_CHANGES;
}

static guint32 find_scope(Delta *delta, Scope scope)
{
	return table_find(delta->scope_table, scope.kind, span_of(scope.name),
	                  delta->reading != READING_THE_REST);
}

/* Puts the oldest note into its key's record, and returns it for reuse. */
static Note *file_note(Delta *delta)
{
	Note *note = &delta->notes[delta->oldest_note++ % LOOK_AHEAD];
	Says says = note->says;
	guint32 number =
		says ? table_find_foreseen(delta->key_table, note->hash, note->scope,
	                                   buffer_span(&note->name), delta->reading != READING_THE_REST)
		     : TABLE_NONE;

	note->says = SAYS_NOTHING;
	if (number == TABLE_NONE)
		return note;

	KeyRecord *record = table_record(delta->key_table, number);

	if (says == SAYS_TOMBSTONED)
		record->tombstoned = true;
	else if (says == SAYS_AGE)
		record->age_ms = note->ms;
	else
		*(says == SAYS_BEFORE ? &record->before : &record->value) = place_of(delta, note->value);
	return note;
}

static void add_note(Delta *delta, Says says, const Entry *entry)
{
	guint32 scope = find_scope(delta, entry->scope);

	if (scope == TABLE_NONE)
		return;

	Note *note = file_note(delta);

	*note = (Note){ says,       scope,        table_foresee(delta->key_table, scope, entry->name),
		        note->name, entry->value, entry->ms };
	buffer_truncate(&note->name, 0);
	buffer_add(&note->name, entry->name);
}

static void mark_observed(Delta *delta, Scope scope)
{
	guint32 number = scope.name ? find_scope(delta, scope) : TABLE_NONE;

	if (number != TABLE_NONE)
		((ScopeRecord *)table_record(delta->scope_table, number))->observed = true;
}

static void take_from_base(void *delta, ExportPart part, const Entry *entry)
{
	if (part == EXPORT_ENTRY && takes_context(delta))
		add_note(delta, SAYS_BEFORE, entry);
}

static void take_from_new(void *data, ExportPart part, const Entry *entry)
{
	Delta *delta = data;

	if (part == EXPORT_OBSERVED && takes_context(delta)) {
		g_autofree char *twin = merge_twin_of(entry->scope);

		mark_observed(delta, entry->scope);
		mark_observed(delta, (Scope){ entry->scope.kind, twin });
	} else if (part == EXPORT_AGE && takes_context(delta)) {
		add_note(delta, SAYS_AGE, entry);
	} else if ((part == EXPORT_ENTRY || part == EXPORT_TOMBSTONE) && delta->reading != READING_THE_REST) {
		delta->may_change = true;
		add_note(delta, part == EXPORT_ENTRY ? SAYS_VALUE : SAYS_TOMBSTONED, entry);
	}
}

static bool read_body(Delta *delta, unsigned max_depth, GError **error)
{
	CommitScan scan = { delta->commit, { take_from_base, delta }, { take_from_new, delta } };
	bool read = reader_document(delta->body, max_depth, commit_scan, &scan, error);

	for (size_t i = 0; i < LOOK_AHEAD; i++)
		file_note(delta);
	return read;
}

static Scope scope_of(const Delta *delta, const ScopeRecord *record)
{
	return (Scope){ (Kind)record->key.tag, table_name(delta->scope_table, &record->key).data };
}

static void fill(const Delta *delta, Scope scope, const KeyRecord *record, DeltaChange *into)
{
	Span name = table_name(delta->key_table, &record->key);

	into->entry = (Entry){ scope, name, text_at(delta, record->value), 0 };
	into->before = (Entry){ scope, name, text_at(delta, record->before), 0 };
	into->change = (Change){ record->type, &into->entry, record->before.at ? &into->before : NULL,
		                 record->age_ms, record->skip };
}

/* Fills in the record's type and skip. Returns false if it is no change. */
static bool classify(const Delta *delta, const ScopeRecord *scope, KeyRecord *record)
{
	DeltaChange found;
	ChangeType type;

	fill(delta, scope_of(delta, scope), record, &found);
	if (!merge_classify(found.change.before, record->value.at ? &found.entry : NULL, record->tombstoned,
	                    &type))
		return false;
	record->type = (guint8)type;
	record->skip = type == CHANGE_DELETE && !scope->observed ? SKIP_NOT_OBSERVED : SKIP_NONE;
	return true;
}

static guint64 start_of(Span name)
{
	guint64 start = 0;

	memcpy(&start, name.data, MIN(name.len, sizeof start));
	return GUINT64_FROM_BE(start);
}

/* Lists the scopes that have changes, each with the number of its record as `first`. Returns the changes. */
static GArray *list_changes(Delta *delta)
{
	GArray *changes = g_array_sized_new(FALSE, FALSE, sizeof(Sortable), table_count(delta->key_table));

	for (guint32 number = 0; number < table_count(delta->key_table); number++) {
		KeyRecord *record = table_record(delta->key_table, number);
		ScopeRecord *scope = table_record(delta->scope_table, record->key.tag);

		if (!classify(delta, scope, record))
			continue;

		Sortable change = { start_of(table_name(delta->key_table, &record->key)), record->key.tag,
			            number };

		g_array_append_val(changes, change);
		if (!scope->rank)
			g_array_append_vals(delta->scopes,
			                    &(DeltaScope){ scope_of(delta, scope), record->key.tag, 0 }, 1);
		scope->rank = 1;
	}
	return changes;
}

static int compare_scopes(const void *a, const void *b)
{
	return scope_compare(((const DeltaScope *)a)->scope, ((const DeltaScope *)b)->scope);
}

static int compare_changes(const void *a, const void *b, void *keys)
{
	const Sortable *first = a, *second = b;

	if (first->rank != second->rank)
		return first->rank < second->rank ? -1 : 1;
	if (first->name_start != second->name_start)
		return first->name_start < second->name_start ? -1 : 1;
	return span_compare(table_name(keys, table_record(keys, first->number)),
	                    table_name(keys, table_record(keys, second->number)));
}

static void sort_changes(Delta *delta)
{
	g_autoptr(GArray) changes = list_changes(delta);
	guint32 count = 0;

	g_array_sort(delta->scopes, compare_scopes);
	ARRAY_FOR_EACH(const DeltaScope, scope, delta->scopes)
		((ScopeRecord *)table_record(delta->scope_table, scope->first))->rank = ++count;
	ARRAY_FOR_EACH(Sortable, change, changes)
		change->rank = ((const ScopeRecord *)table_record(delta->scope_table, change->rank))->rank;
	g_array_sort_with_data(changes, compare_changes, delta->key_table);
	delta->order = g_new(guint32, changes->len);
	count = 0;
	ARRAY_FOR_EACH(const Sortable, change, changes) {
		DeltaScope *scope = &g_array_index(delta->scopes, DeltaScope, change->rank - 1);

		if (!scope->end)
			scope->first = count;
		delta->order[count++] = change->number;
		scope->end = count;
	}
}

Delta *delta_read(Span body, unsigned max_depth, GError **error)
{
	g_autoptr(Delta) delta = g_new(Delta, 1);

	*delta = (Delta){ .body = body,
		          .commit = commit_new(),
		          .scope_table = table_new(sizeof(ScopeRecord)),
		          .key_table = table_new(sizeof(KeyRecord)),
		          .scopes = g_array_new(FALSE, FALSE, sizeof(DeltaScope)) };

	if (!read_body(delta, max_depth, error))
		return NULL;
	if (delta->reading == READING_CHANGES && delta->may_change) {
		delta->reading = READING_THE_REST;
		read_body(delta, max_depth, NULL);
	}
	table_close(delta->scope_table);
	table_close(delta->key_table);
	sort_changes(delta);
	return g_steal_pointer(&delta);
}

const Commit *delta_commit(const Delta *delta)
{
	return delta->commit;
}

const GArray *delta_scopes(const Delta *delta)
{
	return delta->scopes;
}

static KeyRecord *record_of(const Delta *delta, guint32 number)
{
	return table_record(delta->key_table, delta->order[number]);
}

void delta_get(const Delta *delta, const DeltaScope *scope, guint32 number, DeltaChange *into)
{
	/* Changes are taken in order, but lie scattered in memory. */
	if (number + 2 * LOOK_AHEAD < scope->end) {
		const KeyRecord *soon = record_of(delta, number + LOOK_AHEAD);

		__builtin_prefetch(record_of(delta, number + 2 * LOOK_AHEAD));
		__builtin_prefetch(table_name(delta->key_table, &soon->key).data);
		__builtin_prefetch(text_at(delta, soon->value).data);
	}
	fill(delta, scope->scope, record_of(delta, number), into);
}

guint8 *delta_skip(const Delta *delta, guint32 number)
{
	return &record_of(delta, number)->skip;
}

static void add_skipped(const Delta *delta, bool deletions, Buffer *out, size_t start)
{
	ARRAY_FOR_EACH(const DeltaScope, scope, delta->scopes) {
		for (guint32 number = scope->first; number < scope->end; number++) {
			DeltaChange found;

			delta_get(delta, scope, number, &found);
			if ((found.change.type == CHANGE_DELETE) == deletions)
				merge_add_skipped(out, start, &found.change);
		}
	}
}

void delta_write_skipped(const Delta *delta, Buffer *out)
{
	size_t start = out->len;

	add_skipped(delta, false, out, start);
	add_skipped(delta, true, out, start);
}
