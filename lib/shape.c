#include "lib/shape.h"

bool shape_expected(GError **error, const char *what)
{
	return problem_set(error, PROBLEM_INVALID_BODY, " must be %s", what);
}

/* Puts a member's step of a JSON pointer in front of the message, and returns false. */
static bool fail_in_member(Span name, GError **error)
{
	g_auto(Buffer) scratch = { 0 };
	g_autofree char *quoted = problem_quote(json_text(name, &scratch));
	g_autoptr(GString) step = g_string_new(quoted);

	g_string_replace(step, "~", "~0", 0);
	g_string_replace(step, "/", "~1", 0);
	g_prefix_error(error, "/%s", step->str);
	return false;
}

bool shape_read_map(Reader *reader, ReadMemberFunc read, void *target, GError **error)
{
	Span name;

	if (!reader_enter(reader, JSON_OBJECT))
		return shape_expected(error, "an object");
	while (reader_next_member(reader, &name))
		if (!read(reader, name, target, error))
			return fail_in_member(name, error);
	return true;
}

typedef struct {
	const Field *fields;
	UnknownMembers unknown;
	char *target;
	guint32 found;
	Buffer scratch;
} Progress;

static bool read_field(Reader *reader, Span name, void *data, GError **error)
{
	Progress *progress = data;
	Span text = json_text(name, &progress->scratch);

	for (const Field *field = progress->fields; field->name; field++) {
		if (!text.len || text.data[0] != field->name[0] || !span_is(text, field->name))
			continue;

		guint32 bit = 1U << (field - progress->fields);

		/* A null after a value would mean one thing here and another to the next program. */
		if (!(progress->found & bit) && reader_take_null(reader))
			return true;
		progress->found |= bit;
		return field->read(reader, progress->target + field->offset, error);
	}
	if (progress->unknown == UNKNOWN_REFUSED)
		return problem_set(error, PROBLEM_INVALID_BODY, " is not a known member");
	reader_take(reader);
	return true;
}

bool shape_read(Reader *reader, const Field *fields, UnknownMembers unknown, void *target, GError **error)
{
	Progress progress = { fields, unknown, target, .found = 0 };
	bool read = shape_read_map(reader, read_field, &progress, error);

	buffer_clear(&progress.scratch);
	if (!read)
		return false;
	for (const Field *field = fields; field->name; field++)
		if (field->required && !(progress.found & 1U << (field - fields)))
			return problem_set(error, PROBLEM_INVALID_BODY, "/%s is required", field->name);
	return true;
}

bool shape_read_array(Reader *reader, ReadFunc read, void *target, GError **error)
{
	if (!reader_enter(reader, JSON_ARRAY))
		return shape_expected(error, "an array");
	for (size_t i = 0; reader_next_item(reader); i++) {
		if (!read(reader, target, error)) {
			g_prefix_error(error, "/%zu", i);
			return false;
		}
	}
	return true;
}

bool shape_any(Reader *reader, void *target, GError **error)
{
	return (*(Span *)target = reader_take(reader)).data || shape_expected(error, "a value");
}

bool shape_string(Reader *reader, void *target, GError **error)
{
	return reader_peek(reader) == JSON_STRING ? shape_any(reader, target, error)
	                                          : shape_expected(error, "a string");
}

bool shape_boolean(Reader *reader, void *target, GError **error)
{
	if (reader_peek(reader) != JSON_BOOLEAN)
		return shape_expected(error, "true or false");
	*(bool *)target = span_is(reader_take(reader), "true");
	return true;
}

bool shape_count(Reader *reader, void *target, GError **error)
{
	return json_count(reader_take(reader), target) ||
	       shape_expected(error, "a whole number from 0 to 2^53 - 1");
}

bool shape_label(Reader *reader, void *target, GError **error)
{
	char **label = target;

	g_free(*label);
	*label = json_dup(reader_take(reader));
	return label_is_valid(*label) || shape_expected(error, "a string of " LABEL_RULE);
}

bool label_is_valid(const char *text)
{
	if (!text || !*text || strlen(text) > 255 || !g_utf8_validate(text, -1, NULL))
		return false;
	for (; *text; text = g_utf8_next_char(text))
		if (g_unichar_iscntrl(g_utf8_get_char(text)))
			return false;
	return true;
}
