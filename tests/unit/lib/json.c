#include "lib/json.h"
#include "tests/unit/unit.h"

static const struct {
	const char *json;
	Span text;
} strings[] = {
	{ "''", BYTES_INIT("") },
	{ "'a/é😀'", BYTES_INIT("a/é😀") },
	{ "'\\'\\\\\\b\\f\\n\\r\\t'", BYTES_INIT("\"\\\b\f\n\r\t") },
	{ "'x\\u0000y\\u001f'", BYTES_INIT("x\0y\x1f") },
	{ "'\\ud800'", BYTES_INIT("\xed\xa0\x80") },
	{ "'\\udc00\\ud800x'", BYTES_INIT("\xed\xb0\x80\xed\xa0\x80x") },
	{ "'\\ud800\\n'", BYTES_INIT("\xed\xa0\x80\n") },
};

TEST_EACH(string_and_text_convert_both_ways, strings)
{
	g_auto(Buffer) scratch = { 0 }, encoded = { 0 };

	assert_bytes(json_text(JSON(strings[row].json), &scratch), strings[row].text);
	json_encode(&encoded, strings[row].text);
	assert_written(&encoded, strings[row].json);
}

static const struct {
	const char *a, *b;
	bool equal;
} pairs[] = {
	{ "'\\u00E9'", "'é'", true },
	{ "'\\ud836\\udc00'", "'\xf0\x9d\xa0\x80'", true },
	{ "'\\/'", "'/'", true },
	{ "1", "1.0", true },
	{ "1767225600", "1.7672256E+9", true },
	{ "0.05", "500e-4", true },
	{ "-0", "0e7", true },
	{ "{'a':1,'b':[2]}", "{ 'b':[ 2.0 ], '\\u0061':1 }", true },
	{ "{'a':1,'a':2}", "{'a':2}", true },
	{ "9007199254740993", "9007199254740992", false },
	{ "1e999", "1e998", false },
	{ "1e99999999999999999999", "1e99999999999999999998", false },
	{ "1", "-1", false },
	{ "1", "10", false },
	{ "1", "'1'", false },
	{ "'a\\u0000b'", "'a\\u0000c'", false },
	{ "'\\ud800'", "'\\ufffd'", false },
	{ "'é'", "'e\\u0301'", false },
	{ "[1,2]", "[2,1]", false },
	{ "[[1],2]", "[[1,2]]", false },
	{ "[]", "{}", false },
	{ "{'a':null}", "{}", false },
	{ "{'a':{'b':1},'c':2}", "{'a':{'b':1,'c':2}}", false },
	{ "null", "false", false },
};

TEST_EACH(equality_is_by_meaning, pairs)
{
	ck_assert_int_eq(json_equal(JSON(pairs[row].a), JSON(pairs[row].b)), pairs[row].equal);
	ck_assert_int_eq(json_equal(JSON(pairs[row].b), JSON(pairs[row].a)), pairs[row].equal);
}

TEST(absent_value_is_a_valid_argument)
{
	ck_assert_int_eq(json_type_of(SPAN_NONE), JSON_NONE);
	ck_assert(json_is_unset(SPAN_NONE) && json_is_unset(JSON("null")) && !json_is_unset(JSON("false")));
	ck_assert(json_equal(SPAN_NONE, SPAN_NONE) && !json_equal(SPAN_NONE, JSON("null")));
	ck_assert(!json_is(SPAN_NONE, ""));
	ck_assert_ptr_null(json_get(SPAN_NONE, "a").data);
	ck_assert_ptr_null(json_dup(SPAN_NONE));
	ck_assert_double_eq(json_number(SPAN_NONE, 7), 7);
}

TEST(get_finds_the_last_member_of_its_own_object)
{
	Span object = JSON("{'a':1,'\\u0061':2,'a\\u0000':3,'inner':{'a':4,'b':5}}");

	assert_text(json_get(object, "a"), "2");
	ck_assert_ptr_null(json_get(object, "b").data);
}

TEST(only_arrays_have_elements)
{
	g_auto(Buffer) seen = { 0 };

	JSON_FOR_EACH(item, JSON("[1, [2], 'x']"))
		buffer_add(&seen, item);
	JSON_FOR_EACH(item, JSON("{'a':1}"))
		buffer_add(&seen, item);
	assert_written(&seen, "1[2]'x'");
}

TEST(dup_refuses_what_a_c_string_would_change)
{
	g_autofree char *text = json_dup(JSON("'\\u00e9'"));

	ck_assert_str_eq(text, "é");
	ck_assert_ptr_null(json_dup(JSON("'a\\u0000b'")));
	ck_assert_ptr_null(json_dup(JSON("'\\ud800'")));
	ck_assert_ptr_null(json_dup(JSON("12")));
}

static const struct {
	const char *json;
	gint64 count; /* -1 for none */
} counts[] = {
	{ "0", 0 },    { "3.0", 3 },  { "1e3", 1000 }, { "9007199254740991", 9007199254740991 },
	{ "-1", -1 },  { "1.5", -1 }, { "1e999", -1 }, { "9007199254740992", -1 },
	{ "'1'", -1 },
};

TEST_EACH(count_is_a_whole_number_that_a_double_holds, counts)
{
	gint64 count = -1;

	ck_assert_int_eq(json_count(JSON(counts[row].json), &count), counts[row].count >= 0);
	ck_assert_int_eq(count, counts[row].count);
}

TEST(members_get_their_commas_and_null_text_is_left_out)
{
	g_auto(Buffer) out = { 0 };

	buffer_add_char(&out, '{');
	json_encode_text_member(&out, "none", NULL);
	json_encode_text_member(&out, "text", "a\n");
	json_encode_count_member(&out, "count", 1LL << 40);
	assert_written(&out, "{'text':'a\\n','count':1099511627776");
}
