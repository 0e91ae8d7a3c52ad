#include "fcgi/row.h"

void row_writer_clear(RowWriter *writer)
{
	buffer_clear(&writer->plain);
	buffer_clear(&writer->times);
	buffer_clear(&writer->scope);
}

static void end_kind(RowWriter *writer)
{
	export_close_kind(&writer->plain, (Kind)(writer->kinds - 1));

	gint64 length = GINT64_TO_BE((gint64)(writer->plain.len - writer->length_at - sizeof length));

	memcpy(writer->plain.data + writer->length_at, &length, sizeof length);
}

static void begin_kinds_up_to(RowWriter *writer, Kind kind)
{
	for (; writer->kinds <= kind; writer->kinds++) {
		if (writer->kinds)
			end_kind(writer);
		else
			buffer_add_number(&writer->plain, KIND_COUNT);
		writer->length_at = writer->plain.len;
		buffer_add_number(&writer->plain, 0);
		export_open_kind(&writer->plain, (Kind)writer->kinds);
	}
}

void row_add(RowWriter *writer, const Entry *entry)
{
	bool continues =
		writer->kinds == entry->scope.kind + 1 && strcmp(writer->scope.data, entry->scope.name) == 0;

	if (!continues) {
		begin_kinds_up_to(writer, entry->scope.kind);
		buffer_truncate(&writer->scope, 0);
		buffer_add_text(&writer->scope, entry->scope.name);
	}
	export_add_entry(&writer->plain, entry, continues);
	buffer_add_number(&writer->times, entry->ms);
}

Buffer row_finish(RowWriter *writer)
{
	if (writer->kinds) {
		begin_kinds_up_to(writer, KIND_COUNT - 1);
		end_kind(writer);
		buffer_add(&writer->plain, buffer_span(&writer->times));
	}

	Buffer plain = writer->plain;

	writer->plain = (Buffer){ 0 };
	return plain;
}

/* Leaves the times in `plain`. */
static bool take_text(Span *plain, StateText *text)
{
	gint64 count = plain->len ? span_take_number(plain) : 0;

	*text = (StateText){ 0 };
	for (gint64 kind = 0; kind < MIN(count, KIND_COUNT); kind++)
		text->kinds[kind] = span_take_field(plain);
	return plain->data && count <= KIND_COUNT;
}

bool row_text(Span plain, StateText *text)
{
	return take_text(&plain, text);
}

typedef struct {
	Span times;
	EntryFunc visit;
	void *data;
} Scan;

static void visit_with_time(void *data, ExportPart part, const Entry *entry)
{
	Scan *scan = data;

	scan->visit(scan->data,
	            &(Entry){ entry->scope, entry->name, entry->value, span_take_number(&scan->times) });
}

bool row_scan(Span plain, EntryFunc visit, void *data)
{
	Scan scan = { plain, visit, data };
	StateText text;

	if (!take_text(&scan.times, &text))
		return false;
	for (Kind kind = 0; kind < KIND_COUNT; kind++) {
		Reader reader = reader_of(text.kinds[kind]);

		if (text.kinds[kind].len &&
		    (!export_scan_kind(&reader, kind, (Sink){ visit_with_time, &scan }, NULL) ||
		     !reader_finish(&reader, NULL)))
			return false;
	}
	return scan.times.data && !scan.times.len;
}

char *row_first_scope(Span plain)
{
	g_auto(Key) key = { 0 };
	StateText text;

	if (!row_text(plain, &text))
		return NULL;
	for (Kind kind = 0; kind < KIND_COUNT && !key.scope; kind++) {
		Reader reader = reader_of(text.kinds[kind]);
		Span origin;

		if (reader_enter(&reader, JSON_ARRAY) && reader_next_item(&reader))
			key_read(&reader, kind, KEY_ALONE, &key, NULL);
		else if (reader_enter(&reader, JSON_OBJECT) && reader_next_member(&reader, &origin))
			key_set_scope(&key, kind, origin, NULL);
	}
	return g_steal_pointer(&key.scope);
}
