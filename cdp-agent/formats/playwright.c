#include "cdp-agent/formats/playwright.h"

#include "cdp-agent/formats/dialects.h"
#include "lib/host.h"

/* An origin's lists. Playwright passes over sessionStorage, which is agent-browser's. */
static const char *const lists[KIND_COUNT] = {
	[KIND_LOCAL_STORAGE] = "localStorage",
	[KIND_SESSION_STORAGE] = "sessionStorage",
	[KIND_INDEXED_DB] = "indexedDB",
};

/* Where the items being read go. */
typedef struct {
	Transfer *transfer;
	Scope scope;
} Shelf;

typedef struct {
	Span name, value;
	gint64 version;
} Item;

static bool read_stores(Reader *reader, void *target, GError **error)
{
	return reader_peek(reader) == JSON_ARRAY ? shape_any(reader, target, error)
	                                         : shape_expected(error, "an array");
}

static const Field pair_fields[] = {
	{ "name", shape_string, offsetof(Item, name), true },
	{ "value", shape_string, offsetof(Item, value), true },
	{ 0 },
};

/* From the second row on, these are a stored database's. */
static const Field database_fields[] = {
	{ "name", shape_string, offsetof(Item, name), true },
	{ "version", shape_count, offsetof(Item, version), true },
	{ "stores", read_stores, offsetof(Item, value), true },
	{ 0 },
};

static bool read_item(Reader *reader, void *target, GError **error)
{
	const Shelf *shelf = target;
	bool is_database = shelf->scope.kind == KIND_INDEXED_DB;
	g_auto(Buffer) name = { 0 }, database = { 0 };
	Item item = { 0 };

	reader_peek(reader);

	const char *start = reader->at;

	if (!shape_read(reader, is_database ? database_fields : pair_fields, UNKNOWN_IGNORED, &item, error))
		return false;
	if (is_database) {
		buffer_add_char(&database, '{');
		json_copy_members(&database, span_between(start, reader->at),
		                  (const char *const[]){ "name", NULL });
		buffer_add_char(&database, '}');
		item.value = buffer_span(&database);
	}
	transfer_put(
		shelf->transfer,
		&(Entry){ .scope = shelf->scope, .name = json_text(item.name, &name), .value = item.value });
	return true;
}

/* Only a list or an object with something in it could have held a login. */
static bool pass_over(Reader *reader, Span name, const char *origin, Transfer *transfer)
{
	Reader inside = reader_of(reader_take(reader));
	g_auto(Buffer) scratch = { 0 };

	if (reader_enter(&inside, JSON_ARRAY)
	            ? reader_next_item(&inside)
	            : reader_enter(&inside, JSON_OBJECT) && reader_next_member(&inside, &(Span){ 0 }))
		transfer_remark(transfer, json_text(name, &scratch), span_of(origin), SPAN_NONE,
		                REASON_NOT_CARRIED);
	return true;
}

static bool read_list(Reader *reader, Span name, void *target, GError **error)
{
	Shelf *shelf = target;

	for (Kind kind = KIND_LOCAL_STORAGE; kind < KIND_COUNT; kind++) {
		if (json_is(name, lists[kind])) {
			shelf->scope.kind = kind;
			return reader_take_null(reader) || shape_read_array(reader, read_item, shelf, error);
		}
	}
	return pass_over(reader, name, shelf->scope.name, shelf->transfer);
}

static bool read_origin(Reader *reader, void *transfer, GError **error)
{
	static const Field fields[] = { { "origin", shape_string, 0, true }, { 0 } };
	g_auto(Buffer) scratch = { 0 };
	Reader again = *reader;
	Span string = SPAN_NONE;

	/* The origin may come after its lists. */
	if (!shape_read(reader, fields, UNKNOWN_IGNORED, &string, error))
		return false;

	Span text = json_text(string, &scratch);
	g_autofree char *origin = host_canonical_origin(text);

	if (origin)
		return shape_read_map(&again, read_list, &(Shelf){ transfer, { .name = origin } }, error);
	transfer_remark(transfer, span_of(kinds[KIND_LOCAL_STORAGE].member), text, SPAN_NONE,
	                REASON_BAD_ORIGIN);
	return true;
}

static bool read_member(Reader *reader, Span name, void *transfer, GError **error)
{
	if (reader_take_null(reader))
		return true;
	if (json_is(name, "cookies"))
		return dialects_read_array(reader, transfer, error);
	if (json_is(name, "origins"))
		return shape_read_array(reader, read_origin, transfer, error);
	return pass_over(reader, name, NULL, transfer);
}

bool playwright_read(Reader *reader, void *transfer, GError **error)
{
	return shape_read_map(reader, read_member, transfer, error);
}

static Reason judge_database(Span database)
{
	Reader reader = reader_of(database);

	if (!shape_read(&reader, database_fields + 1, UNKNOWN_IGNORED, &(Item){ 0 }, NULL))
		return REASON_MALFORMED;
	return span_is(json_get(database, "extended"), "true") ? REASON_EXTENDED : REASON_NONE;
}

static void write_item(Buffer *out, const Entry *entry, Transfer *transfer)
{
	bool is_database = entry->scope.kind == KIND_INDEXED_DB;
	Reason flaw = is_database ? judge_database(entry->value) : REASON_NONE;

	if (flaw) {
		transfer_remark_on(transfer, entry, flaw);
		return;
	}
	buffer_add_comma(out);
	buffer_add_text(out, "{\"name\":");
	json_encode(out, entry->name);
	if (is_database) {
		json_copy_members(out, entry->value,
		                  (const char *const[]){ "name", "extended", "omitted", NULL });
	} else {
		json_encode_name(out, "value");
		buffer_add(out, entry->value);
	}
	buffer_add_char(out, '}');
	transfer_put(transfer, entry);
}

static void write_origin(Buffer *out, const State *state, const char *origin, Transfer *transfer)
{
	buffer_add_comma(out);
	buffer_add_char(out, '{');
	json_encode_text_member(out, "origin", origin);
	for (Kind kind = KIND_LOCAL_STORAGE; kind < KIND_COUNT; kind++) {
		Scope scope = { kind, origin };

		/* Playwright and agent-browser both demand localStorage. */
		if (kind != KIND_LOCAL_STORAGE && !state_has_scope(state, scope))
			continue;
		json_encode_name(out, lists[kind]);
		buffer_add_char(out, '[');
		STATE_FOR_EACH_IN(entry, state, scope)
			write_item(out, entry, transfer);
		buffer_add_char(out, ']');
	}
	buffer_add_char(out, '}');
}

void playwright_write(Buffer *out, const State *state, Transfer *transfer)
{
	g_autoptr(State) origins = state_new();

	STATE_FOR_EACH_SCOPE(scope, state)
		if (scope->kind != KIND_COOKIES)
			state_add_scope(origins, (Scope){ KIND_LOCAL_STORAGE, scope->name });
	buffer_add_text(out, "{\"cookies\":");
	dialects_write_array(out, state, DIALECT_PLAYWRIGHT, transfer);
	buffer_add_text(out, ",\"origins\":[");
	STATE_FOR_EACH_SCOPE(origin, origins)
		write_origin(out, state, origin->name, transfer);
	buffer_add_text(out, "]}");
}
