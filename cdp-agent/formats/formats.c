#include "cdp-agent/formats/formats.h"

#include "cdp-agent/formats/dialects.h"
#include "cdp-agent/formats/native.h"
#include "cdp-agent/formats/netscape.h"
#include "cdp-agent/formats/playwright.h"
#include "common/file.h"

static void write_cookies(Buffer *out, const State *state, Transfer *transfer)
{
	dialects_write_array(out, state, DIALECT_CDP, transfer);
	transfer_leave_storage(transfer, state);
}

static const char *const native_signs[] = { "state", "local_storage", "session_storage", "indexed_db", NULL };
static const char *const playwright_signs[] = { "cookies", "origins", NULL };

/* A file has the first format that fits it. */
const Format formats[] = {
	{ "authstate", JSON_OBJECT, native_signs, native_read, NULL, native_write },
	{ "playwright", JSON_OBJECT, playwright_signs, playwright_read, NULL, playwright_write },
	{ "cookies", JSON_ARRAY, NULL, dialects_read_array, NULL, write_cookies },
	{ "netscape", JSON_NONE, NULL, NULL, netscape_read, netscape_write },
	{ 0 },
};

const Format *formats_find(const char *name)
{
	for (const Format *format = formats; format->name; format++)
		if (strcmp(format->name, name) == 0)
			return format;
	return NULL;
}

/* Whoever opens the file in an editor needs the line more than the byte. */
static bool check_syntax(Span text, GError **error)
{
	Reader reader = reader_of(text);
	size_t lines = 0;

	reader_take(&reader);
	if (reader_finish(&reader, error))
		return true;
	for (Span rest = { text.data, MIN(reader.failed_at + 1, text.len) }; rest.len; lines++)
		span_take_line(&rest);
	g_prefix_error(error, "line %zu: ", lines);
	return false;
}

static bool shows_sign(const Format *format, Span object)
{
	Reader reader = reader_of(object);
	Span name;

	for (reader_enter(&reader, JSON_OBJECT); reader_next_member(&reader, &name); reader_take(&reader))
		for (const char *const *sign = format->signs; *sign; sign++)
			if (json_is(name, *sign))
				return true;
	return false;
}

static const Format *recognise(Span text, GError **error)
{
	JsonType type = json_type_of(text);

	if (!span_trim(text).len) {
		problem_set(error, PROBLEM_INVALID_BODY, "it is empty");
		return NULL;
	}
	if (type != JSON_OBJECT && type != JSON_ARRAY)
		type = JSON_NONE;
	else if (!check_syntax(text, error))
		return NULL;
	for (const Format *format = formats; format->name; format++)
		if (format->type == type && (!format->signs || shows_sign(format, text)))
			return format;
	problem_set(error, PROBLEM_INVALID_BODY,
	            "the document must be an array of cookies, or have /cookies, /origins or /local_storage");
	return NULL;
}

const Format *formats_read(Span file, Transfer *transfer, GError **error)
{
	Span text = file_skip_mark(file);
	const Format *format = recognise(text, error);

	if (!format)
		return NULL;

	bool read = format->read_json
	                    ? reader_document(text, READER_MAX_DEPTH, format->read_json, transfer, error)
	                    : format->read_text(text, transfer, error);

	return read ? format : NULL;
}

void formats_write(const Format *format, Buffer *out, const State *state, Transfer *transfer)
{
	format->write(out, state, transfer);
	buffer_add_char(out, '\n');
}
