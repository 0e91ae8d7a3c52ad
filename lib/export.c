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
	State *state;
	Kind kind;
	KeyForm form;
	Key key;
} Filling;

static bool read_keyed(Reader *reader, void *target, GError **error)
{
	Filling *filling = target;

	if (!key_read(reader, filling->kind, filling->form, &filling->key, error))
		return false;
	state_put(filling->state, &filling->key.entry);
	return true;
}

static bool read_item(Reader *reader, Span name, void *target, GError **error)
{
	Filling *filling = target;
	Entry *entry = &filling->key.entry;

	if (!(kinds[filling->kind].any_value ? shape_any : shape_string)(reader, &entry->value, error))
		return false;
	entry->name = json_text(name, &filling->key.name);
	state_put(filling->state, entry);
	return true;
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

	if (!key_set_scope(&filling->key, filling->kind, reader_take(reader), error))
		return false;
	state_add_scope(filling->state, filling->key.entry.scope);
	return true;
}

bool export_read_kind(Reader *reader, Kind kind, State *state, GError **error)
{
	Filling filling = { .state = state, .kind = kind, .form = KEY_OF_COOKIE };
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

static bool read_lists(Reader *reader, ReadMemberFunc read_list, KeyForm form, State *state, GError **error)
{
	Filling filling = { .state = state, .form = form };
	bool read = reader_take_null(reader) || shape_read_map(reader, read_list, &filling, error);

	key_clear(&filling.key);
	return read;
}

static bool read_member(Reader *reader, Span name, void *target, GError **error)
{
	Export *export = target;
	Kind kind;

	if (json_is(name, "observed_scopes"))
		return read_lists(reader, read_list_of_scopes, KEY_ALONE, export->observed, error);
	if (json_is(name, "tombstones"))
		return read_lists(reader, read_list_of_keys, KEY_ALONE, export->tombstones, error);
	if (json_is(name, "ages"))
		return read_lists(reader, read_list_of_keys, KEY_AND_AGE, export->ages, error);
	return find_kind(name, false, &kind, error) &&
	       (reader_take_null(reader) || export_read_kind(reader, kind, export->entries, error));
}

bool export_read(Reader *reader, void *target, GError **error)
{
	return shape_read_map(reader, read_member, target, error);
}

bool export_read_entries(Reader *reader, void *target, GError **error)
{
	g_auto(Export) export = export_of(*(State **)target);
	bool read = export_read(reader, &export, error);

	export.entries = NULL;
	return read;
}

static const char *brackets(Kind kind)
{
	return kind == KIND_COOKIES ? "[]" : "{}";
}

static void write_scope(Buffer *out, const State *state, Scope scope)
{
	bool storage = scope.kind != KIND_COOKIES, opened = false;

	STATE_FOR_EACH_IN(entry, state, scope) {
		if (storage && !opened) {
			json_encode_name(out, scope.name);
			buffer_add_char(out, '{');
			opened = true;
		}
		buffer_add_comma(out);
		if (storage) {
			json_encode(out, entry->name);
			buffer_add_char(out, ':');
		}
		buffer_add(out, entry->value);
	}
	if (opened)
		buffer_add_char(out, '}');
}

void export_write_kind(Buffer *out, Kind kind, const State *state)
{
	buffer_add_char(out, brackets(kind)[0]);
	if (state)
		STATE_FOR_EACH_SCOPE(scope, state)
			if (scope->kind == kind)
				write_scope(out, state, *scope);
	buffer_add_char(out, brackets(kind)[1]);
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

		export_write_kind(out, kind, export->entries);
		end_kind(out, kind, start);
	}
	write_ending(out, export);
}

void export_splice(Buffer *out, const StateText *parts, size_t count)
{
	buffer_add_char(out, '{');
	for (Kind kind = 0; kind < KIND_COUNT; kind++) {
		size_t start = begin_kind(out, kinds[kind].member);

		buffer_add_char(out, brackets(kind)[0]);
		for (size_t i = 0; i < count; i++) {
			Span text = parts[i].kinds[kind];

			if (text.len <= strlen("[]"))
				continue;
			buffer_add_comma(out);
			buffer_add(out, (Span){ text.data + 1, text.len - 2 });
		}
		buffer_add_char(out, brackets(kind)[1]);
		end_kind(out, kind, start);
	}
	write_ending(out, &(Export){ 0 });
}
