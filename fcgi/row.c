#include "fcgi/row.h"

void row_writer_clear(RowWriter *writer)
{
	buffer_clear(&writer->plain);
	buffer_clear(&writer->times);
	buffer_clear(&writer->scope);
}

void row_add(RowWriter *writer, const Entry *entry)
{
	bool continues = writer->plain.len && strcmp(writer->scope.data, entry->scope.name) == 0;

	if (!writer->plain.len) {
		writer->kind = entry->scope.kind;
		buffer_add_number(&writer->plain, 0);
		export_open_kind(&writer->plain, writer->kind);
	}
	if (!continues) {
		buffer_truncate(&writer->scope, 0);
		buffer_add_text(&writer->scope, entry->scope.name);
	}
	export_add_entry(&writer->plain, entry, continues);
	buffer_add_number(&writer->times, entry->ms);
}

Buffer row_finish(RowWriter *writer)
{
	Buffer plain = writer->plain;

	writer->plain = (Buffer){ 0 };
	if (!plain.len)
		return plain;
	export_close_kind(&plain, writer->kind);

	gint64 length = GINT64_TO_BE((gint64)(plain.len - sizeof length));

	memcpy(plain.data, &length, sizeof length);
	buffer_add(&plain, buffer_span(&writer->times));
	return plain;
}

/* Leaves the times in `plain`. */
static Span take_text(Span *plain)
{
	return plain->len ? span_take_field(plain) : *plain;
}

Span row_text(Span plain)
{
	return take_text(&plain);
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

bool row_scan(Span plain, Kind kind, EntryFunc visit, void *data)
{
	Scan scan = { plain, visit, data };
	Reader reader = reader_of(take_text(&scan.times));

	return !plain.len || (export_scan_kind(&reader, kind, (Sink){ visit_with_time, &scan }, NULL) &&
	                      reader_finish(&reader, NULL) && scan.times.data && !scan.times.len);
}

char *row_first_scope(Span plain, Kind kind)
{
	g_auto(Key) key = { 0 };
	Reader reader = reader_of(row_text(plain));
	Span origin;

	if (reader_enter(&reader, JSON_ARRAY) && reader_next_item(&reader))
		key_read(&reader, kind, KEY_ALONE, &key, NULL);
	else if (reader_enter(&reader, JSON_OBJECT) && reader_next_member(&reader, &origin))
		key_set_scope(&key, kind, origin, NULL);
	return g_steal_pointer(&key.scope);
}
