#include "lib/shape.h"
#include "tests/unit/unit.h"

/* Reads a copy with nothing after it, so that the sanitizers see any read past the end. */
static GError *read_exactly(Span text, unsigned max_depth)
{
	g_autofree char *copy = g_memdup2(text.data, text.len);
	GError *error = NULL;
	Span value;

	reader_document((Span){ copy, text.len }, max_depth, shape_any, &value, &error);
	return error;
}

static const struct {
	const char *text;
	JsonType type;
} values[] = {
	{ "null", JSON_NULL },
	{ "true", JSON_BOOLEAN },
	{ "false", JSON_BOOLEAN },
	{ "-0.10E+999", JSON_NUMBER },
	{ "123456789012345678901234567890", JSON_NUMBER },
	{ "'\\ud800 \\u0000 \\/ é \xf4\x8f\xbf\xbf'", JSON_STRING },
	{ "[ 1 , [ ] ]", JSON_ARRAY },
	{ "{'a' : 1, 'a' : {}}", JSON_OBJECT },
};

TEST_EACH(value_is_handed_out_as_written, values)
{
	Reader reader = reader_of(unit_json(" \t%s\r\n", values[row].text));

	ck_assert_int_eq(reader_peek(&reader), values[row].type);
	assert_bytes(reader_take(&reader), JSON(values[row].text));
	ck_assert(reader_finish(&reader, NULL));
}

static const struct {
	Span text;
	const char *message;
} malformed[] = {
	{ BYTES_INIT(""), "byte 0: expected a value, but the text ends" },
	{ BYTES_INIT("\xef\xbb\xbf{}"), "byte 0: expected a value" },
	{ BYTES_INIT("NaN"), "byte 0: expected a value" },
	{ BYTES_INIT("{}\0"), "byte 2: expected nothing after the value" },
	{ BYTES_INIT("01"), "byte 1: expected nothing after the value" },
	{ BYTES_INIT("1."), "byte 2: expected a digit" },
	{ BYTES_INIT("[1,]"), "byte 3: expected a value" },
	{ BYTES_INIT("[1}"), "byte 2: expected ',' or ']'" },
	{ BYTES_INIT("{'a':1}"), "byte 1: expected a member's name" },
	{ BYTES_INIT("{\"a\" 1}"), "byte 5: expected ':'" },
	{ BYTES_INIT("\"\\x\""), "byte 2: expected a valid escape" },
	{ BYTES_INIT("\"\\\0\""), "byte 2: expected a valid escape" },
	{ BYTES_INIT("\"\\u12\""), "byte 5: expected four hex digits" },
	{ BYTES_INIT("\"\xc0\x80\""), "byte 1: expected valid UTF-8" },
	{ BYTES_INIT("\"é\xed\xa0\x80\""), "byte 3: expected valid UTF-8" },
	{ BYTES_INIT("\"\xf4\x90\x80\x80\""), "byte 1: expected valid UTF-8" },
};

TEST_EACH(syntax_error_names_its_byte, malformed)
{
	g_autoptr(GError) error = read_exactly(malformed[row].text, 64);

	assert_problem(error, PROBLEM_INVALID_JSON, malformed[row].message);
}

TEST(every_byte_is_judged_at_every_place_in_a_string)
{
	for (int byte = 0; byte < 256; byte++) {
		for (size_t place = 1; place <= 20; place++) {
			char text[] = "\"xxxxxxxxxxxxxxxxxxxxx\"";

			text[place] = (char)byte;

			g_autoptr(GError) error = read_exactly(BYTES(text), 64);
			bool plain = byte >= ' ' && byte < 0x80 && byte != '"' && byte != '\\';

			assert_that(plain == !error, "byte %#x at %zu", byte, place);
		}
	}
}

TEST(document_cut_short_anywhere_is_refused)
{
	Span whole = JSON("{'a':[true,false,null,-1.5e+3],'long enough é':'\\ud83d\\ude00\\n😀'}");

	for (size_t len = 0; len <= whole.len; len++) {
		g_autoptr(GError) error = read_exactly((Span){ whole.data, len }, 64);

		assert_that((len == whole.len) == !error, "at %zu bytes", len);
	}
}

static GError *read_nested(size_t levels, unsigned max_depth)
{
	g_autofree char *text = g_strnfill(2 * levels, ']');

	memset(text, '[', levels);
	return read_exactly(span_of(text), max_depth);
}

TEST(nesting_stops_exactly_at_the_limit)
{
	g_autoptr(GError) at_limit = read_nested(64, 64), over = read_nested(65, 64);

	assert_no_error(at_limit);
	assert_problem(over, PROBLEM_TOO_DEEP, "limit of 64 levels at byte 64");
}

TEST(no_setting_lets_nesting_exhaust_the_stack)
{
	g_autoptr(GError) error = read_nested(1000000, G_MAXUINT);

	assert_problem(error, PROBLEM_TOO_DEEP, "limit of 512 levels");
}

TEST(siblings_do_not_add_to_the_depth)
{
	g_autoptr(GError) error = read_exactly(JSON("[[],{},[1],{'a':1}]"), 2);

	assert_no_error(error);
}

TEST(containers_are_walked_in_order)
{
	Reader reader = reader_of(JSON("{'a':[null,2],'\\u0062':3}"));
	Span name;

	ck_assert(!reader_enter(&reader, JSON_ARRAY) && reader_enter(&reader, JSON_OBJECT));
	ck_assert(reader_next_member(&reader, &name) && reader_enter(&reader, JSON_ARRAY));
	ck_assert(reader_next_item(&reader) && reader_take_null(&reader));
	ck_assert(reader_next_item(&reader) && !reader_take_null(&reader));
	assert_text(reader_take(&reader), "2");
	ck_assert(!reader_next_item(&reader) && reader_next_member(&reader, &name));
	assert_bytes(name, JSON("'\\u0062'"));
	assert_text(reader_take(&reader), "3");
	ck_assert(!reader_next_member(&reader, &name) && reader_finish(&reader, NULL));
}

TEST(first_error_sticks)
{
	Reader reader = reader_of(JSON("[x,1]"));
	g_autoptr(GError) error = NULL;

	ck_assert(reader_enter(&reader, JSON_ARRAY) && reader_next_item(&reader));
	ck_assert_ptr_null(reader_take(&reader).data);
	ck_assert(!reader_next_item(&reader) && !reader_finish(&reader, &error));
	assert_problem(error, PROBLEM_INVALID_JSON, "byte 1:");
}

TEST(broken_syntax_is_reported_before_a_wrong_shape)
{
	g_autoptr(GError) syntax = NULL, shape = NULL;
	Span string;

	reader_document(JSON("[1,"), 64, shape_string, &string, &syntax);
	reader_document(JSON("[1]"), 64, shape_string, &string, &shape);
	assert_problem(syntax, PROBLEM_INVALID_JSON, "byte 3");
	assert_problem(shape, PROBLEM_INVALID_BODY, "the document must be a string");
}
