#include "lib/export.h"

Export export_of(State *entries)
{
	return (Export){ entries, state_new(), state_new(), state_new() };
}

void export_clear(Export *export)
{
	state_replace(&export->entries, NULL);
	state_replace(&export->observed, NULL);
	state_replace(&export->tombstones, NULL);
	state_replace(&export->ages, NULL);
}

/* Where the values being read go. */
typedef struct {
	Sink sink;
	ExportPart part;
	Kind kind;
	Key key;
} Filling;

static bool hand_over(const Filling *filling)
{
	filling->sink.take(filling->sink.data, filling->part, &filling->key.entry);
	return true;
}

static bool read_keyed(Reader *reader, void *target, GError **error)
{
	static const KeyForm forms[] = {
		[EXPORT_ENTRY] = KEY_OF_COOKIE, [EXPORT_TOMBSTONE] = KEY_ALONE, [EXPORT_AGE] = KEY_AND_AGE
	};
	Filling *filling = target;

	return key_read(reader, filling->kind, forms[filling->part], &filling->key, error) &&
	       hand_over(filling);
}

static bool read_item(Reader *reader, Span name, void *target, GError **error)
{
	Filling *filling = target;
	Entry *entry = &filling->key.entry;

	if (!(kinds[filling->kind].any_value ? shape_any : shape_string)(reader, &entry->value, error))
		return false;
	entry->name = json_text(name, &filling->key.name);
	return hand_over(filling);
}

static bool read_origin(Reader *reader, Span name, void *target, GError **error)
{
	Filling *filling = target;

	return key_set_scope(&filling->key, filling->kind, name, error) &&
	       (reader_take_null(reader) || shape_read_map(reader, read_item, filling, error));
}

static bool read_scope(Reader *reader, void *target, GError **error)
{
	Filling *filling = target;

	return key_set_scope(&filling->key, filling->kind, reader_take(reader), error) && hand_over(filling);
}

bool export_scan_kind(Reader *reader, Kind kind, Sink sink, GError **error)
{
	Filling filling = { .sink = sink, .part = EXPORT_ENTRY, .kind = kind };
	bool read = kind == KIND_COOKIES ? shape_read_array(reader, read_keyed, &filling, error)
	                                 : shape_read_map(reader, read_origin, &filling, error);

	key_clear(&filling.key);
	return read;
}

static bool find_kind(Span name, bool of_scopes, Kind *kind, GError **error)
{
	for (*kind = 0; *kind < KIND_COUNT; (*kind)++)
		if (json_is(name, of_scopes ? kinds[*kind].scopes_member : kinds[*kind].member))
			return true;
	return problem_set(error, PROBLEM_INVALID_BODY, " is not a known member");
}

static bool read_list_of_keys(Reader *reader, Span name, void *target, GError **error)
{
	return find_kind(name, false, &((Filling *)target)->kind, error) &&
	       (reader_take_null(reader) || shape_read_array(reader, read_keyed, target, error));
}

static bool read_list_of_scopes(Reader *reader, Span name, void *target, GError **error)
{
	return find_kind(name, true, &((Filling *)target)->kind, error) &&
	       (reader_take_null(reader) || shape_read_array(reader, read_scope, target, error));
}

static bool read_lists(Reader *reader, ExportPart part, Sink sink, GError **error)
{
	Filling filling = { .sink = sink, .part = part };
	bool read = reader_take_null(reader) ||
	            shape_read_map(reader, part == EXPORT_OBSERVED ? read_list_of_scopes : read_list_of_keys,
	                           &filling, error);

	key_clear(&filling.key);
	return read;
}

static bool read_member(Reader *reader, Span name, void *target, GError **error)
{
	const Sink *sink = target;
	Kind kind;

	if (json_is(name, "observed_scopes"))
		return read_lists(reader, EXPORT_OBSERVED, *sink, error);
	if (json_is(name, "tombstones"))
		return read_lists(reader, EXPORT_TOMBSTONE, *sink, error);
	if (json_is(name, "ages"))
		return read_lists(reader, EXPORT_AGE, *sink, error);
	return find_kind(name, false, &kind, error) &&
	       (reader_take_null(reader) || export_scan_kind(reader, kind, *sink, error));
}

bool export_scan(Reader *reader, void *target, GError **error)
{
	return shape_read_map(reader, read_member, target, error);
}

static void put_in_export(void *data, ExportPart part, const Entry *entry)
{
	Export *export = data;

	if (part == EXPORT_OBSERVED)
		state_add_scope(export->observed, entry->scope);
	else if (part == EXPORT_ENTRY)
		state_put(export->entries, entry);
	else
		state_put(part == EXPORT_AGE ? export->ages : export->tombstones, entry);
}

static void put_in_state(void *state, ExportPart part, const Entry *entry)
{
	if (part == EXPORT_ENTRY)
		state_put(state, entry);
}

Sink export_sink(Export *export)
{
	return (Sink){ put_in_export, export };
}

Sink export_entries_sink(State *state)
{
	return (Sink){ put_in_state, state };
}

bool export_read(Reader *reader, void *target, GError **error)
{
	Sink sink = export_sink(target);

	return export_scan(reader, &sink, error);
}

bool export_read_entries(Reader *reader, void *target, GError **error)
{
	Sink sink = export_entries_sink(*(State **)target);

	return export_scan(reader, &sink, error);
}

void export_open_kind(Buffer *out, Kind kind)
{
	buffer_add_char(out, kind == KIND_COOKIES ? '[' : '{');
}

void export_close_kind(Buffer *out, Kind kind)
{
	buffer_add_char(out, kind == KIND_COOKIES ? ']' : '}');
}

void export_add_entry(Buffer *out, const Entry *entry, bool continues)
{
	if (entry->scope.kind == KIND_COOKIES) {
		buffer_add_comma(out);
		buffer_add(out, entry->value);
		return;
	}

	/* Each entry closes its origin's object, and the next one opens it again. */
	if (continues) {
		out->data[out->len - 1] = ',';
	} else {
		json_encode_name(out, entry->scope.name);
		buffer_add_char(out, '{');
	}
	json_encode(out, entry->name);
	buffer_add_char(out, ':');
	buffer_add(out, entry->value);
	buffer_add_char(out, '}');
}

static void write_kind(Buffer *out, Kind kind, const State *state)
{
	const char *scope = NULL;

	export_open_kind(out, kind);
	if (state) {
		STATE_FOR_EACH_IN(entry, state, SCOPE_ALL(kind)) {
			export_add_entry(out, entry, entry->scope.name == scope);
			scope = entry->scope.name;
		}
	}
	export_close_kind(out, kind);
}

void export_write_pairs(Buffer *out, const State *state)
{
	buffer_add_char(out, '[');
	if (state) {
		STATE_FOR_EACH(entry, state) {
			buffer_add_comma(out);
			buffer_add_char(out, '[');
			json_encode(out, entry->name);
			buffer_add_char(out, ',');
			buffer_add(out, entry->value);
			buffer_add_char(out, ']');
		}
	}
	buffer_add_char(out, ']');
}

/* Begins one kind's member, and returns where it starts. */
static size_t begin_kind(Buffer *out, const char *member)
{
	size_t start = out->len;

	json_encode_name(out, member);
	return start;
}

/* Takes the member out again if it came out empty and need not be there. */
static void end_kind(Buffer *out, Kind kind, size_t start)
{
	if (!kinds[kind].written_when_empty && out->data[out->len - strlen(":[]")] == ':' &&
	    strchr("[{", out->data[out->len - strlen("[]")]))
		buffer_truncate(out, start);
}

typedef void (*ListFunc)(Buffer *out, const State *state, Scope scope);

static void list_scope(Buffer *out, const State *state, Scope scope)
{
	buffer_add_comma(out);
	json_encode(out, span_of(scope.name));
}

static void list_keys(Buffer *out, const State *state, Scope scope, bool with_ms)
{
	STATE_FOR_EACH_IN(key, state, scope) {
		buffer_add_comma(out);
		buffer_add_char(out, '{');
		key_write(out, key);
		if (with_ms)
			json_encode_count_member(out, "ms", key->ms);
		buffer_add_char(out, '}');
	}
}

static void list_tombstones(Buffer *out, const State *state, Scope scope)
{
	list_keys(out, state, scope, false);
}

static void list_ages(Buffer *out, const State *state, Scope scope)
{
	list_keys(out, state, scope, true);
}

static void write_lists(Buffer *out, const char *member, const State *state, ListFunc list)
{
	json_encode_name(out, member);
	buffer_add_char(out, '{');
	for (Kind kind = 0; kind < KIND_COUNT; kind++) {
		size_t start =
			begin_kind(out, list == list_scope ? kinds[kind].scopes_member : kinds[kind].member);

		buffer_add_char(out, '[');
		if (state)
			STATE_FOR_EACH_SCOPE(scope, state)
				if (scope->kind == kind)
					list(out, state, *scope);
		buffer_add_char(out, ']');
		end_kind(out, kind, start);
	}
	buffer_add_char(out, '}');
}

static void write_ending(Buffer *out, const Export *export)
{
	write_lists(out, "observed_scopes", export->observed, list_scope);
	write_lists(out, "tombstones", export->tombstones, list_tombstones);
	if (export->ages && state_count(export->ages))
		write_lists(out, "ages", export->ages, list_ages);
	buffer_add_char(out, '}');
}

void export_write(Buffer *out, const Export *export)
{
	buffer_add_char(out, '{');
	for (Kind kind = 0; kind < KIND_COUNT; kind++) {
		size_t start = begin_kind(out, kinds[kind].member);

		write_kind(out, kind, export->entries);
		end_kind(out, kind, start);
	}
	write_ending(out, export);
}

void export_splice(Buffer *out, const StateText *parts, size_t count)
{
	buffer_add_char(out, '{');
	for (Kind kind = 0; kind < KIND_COUNT; kind++) {
		size_t start = begin_kind(out, kinds[kind].member);

		export_open_kind(out, kind);
		for (size_t i = 0; i < count; i++) {
			Span text = parts[i].kinds[kind];

			if (text.len <= strlen("[]"))
				continue;
			buffer_add_comma(out);
			buffer_add(out, (Span){ text.data + 1, text.len - 2 });
		}
		export_close_kind(out, kind);
		end_kind(out, kind, start);
	}
	write_ending(out, &(Export){ 0 });
}
