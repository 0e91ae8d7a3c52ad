/* Any bytes as JSON: what the reader takes is UTF-8, and means the same when it is written out again. */
#include "lib/shape.h"
#include "tests/fuzz/target.h"

/* Writes the next value from its parts, with each string decoded and encoded again. */
static void rewrite(Buffer *out, Reader *reader)
{
	g_auto(Buffer) scratch = { 0 };

	if (reader_enter(reader, JSON_OBJECT)) {
		buffer_add_char(out, '{');
		for (Span name; reader_next_member(reader, &name); rewrite(out, reader)) {
			buffer_add_comma(out);
			json_encode(out, json_text(name, &scratch));
			buffer_add_char(out, ':');
		}
		buffer_add_char(out, '}');
	} else if (reader_enter(reader, JSON_ARRAY)) {
		for (buffer_add_char(out, '['); reader_next_item(reader); rewrite(out, reader))
			buffer_add_comma(out);
		buffer_add_char(out, ']');
	} else if (reader_peek(reader) == JSON_STRING) {
		json_encode(out, json_text(reader_take(reader), &scratch));
	} else {
		buffer_add(out, reader_take(reader));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Span text = { (const char *)data, size }, value, again;
	g_autoptr(GError) error = NULL;
	g_auto(Buffer) out = { 0 };
	gint64 count;

	if (!reader_document(text, 64, shape_any, &value, &error)) {
		g_assert(error->code == PROBLEM_INVALID_JSON || error->code == PROBLEM_TOO_DEEP);
		return 0;
	}
	g_assert(g_utf8_validate_len(text.data, text.len, NULL));

	Reader reader = reader_of(value);

	rewrite(&out, &reader);
	g_assert(reader_document(buffer_span(&out), 64, shape_any, &again, NULL));
	g_assert(json_equal(value, again));
	g_assert(!json_count(value, &count) || (double)count == json_number(value, -1));
	g_free(json_dup(value));
	return 0;
}
