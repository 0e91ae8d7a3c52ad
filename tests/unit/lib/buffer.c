#include "tests/unit/unit.h"

TEST(zeroed_buffer_is_empty_but_not_absent)
{
	assert_text(buffer_span(&(Buffer){ 0 }), "");
}

TEST(contents_survive_growth_and_end_in_nul)
{
	g_auto(Buffer) buffer = { 0 };

	for (size_t i = 0; i < 5000; i++) {
		buffer_add_char(&buffer, (char)i);
		assert_that(buffer.data[buffer.len] == '\0', "no NUL after %zu bytes", buffer.len);
	}
	for (size_t i = 0; i < 5000; i++)
		assert_that(buffer.data[i] == (char)i, "byte %zu changed", i);
}

TEST(reserved_room_does_not_move)
{
	g_auto(Buffer) buffer = { 0 };

	buffer_reserve(&buffer, 1000);

	const char *before = buffer.data;

	ck_assert_ptr_eq(buffer_extend(&buffer, 1000), before);
}

TEST(truncating_wipes_and_never_lengthens)
{
	g_auto(Buffer) buffer = { 0 };

	buffer_printf(&buffer, "id=%s", "secret");
	buffer_truncate(&buffer, 3);
	buffer_truncate(&buffer, 50);
	assert_text(buffer_span(&buffer), "id=");
	ck_assert_mem_eq(buffer.data + 3, "\0\0\0\0\0\0", 6);
}

TEST(cleared_buffer_is_usable)
{
	g_auto(Buffer) buffer = { 0 };

	buffer_add_text(&buffer, "old");
	buffer_clear(&buffer);
	buffer_add(&buffer, SPAN_NONE);
	buffer_add_text(&buffer, "new");
	assert_text(buffer_span(&buffer), "new");
}

static const char *const commas[][2] = {
	{ "", "" }, { "[", "[" }, { "{", "{" }, { "[1", "[1," }, { "[{}", "[{}," }
};

TEST_EACH(comma_comes_only_after_a_value, commas)
{
	g_auto(Buffer) buffer = { 0 };

	buffer_add_text(&buffer, commas[row][0]);
	buffer_add_comma(&buffer);
	assert_text(buffer_span(&buffer), commas[row][1]);
}

TEST(records_are_big_endian_and_read_back)
{
	g_auto(Buffer) buffer = { 0 };

	buffer_add_number(&buffer, -2);
	buffer_add_field(&buffer, BYTES("a\0b"));

	Span rest = buffer_span(&buffer);

	assert_bytes(rest, BYTES("\xff\xff\xff\xff\xff\xff\xff\xfe\0\0\0\0\0\0\0\3a\0b"));
	ck_assert_int_eq(span_take_number(&rest), -2);
	assert_bytes(span_take_field(&rest), BYTES("a\0b"));
	assert_text(rest, "");
}

static const Span short_records[] = {
	BYTES_INIT(""),
	BYTES_INIT("\0\0\0"),
	BYTES_INIT("\0\0\0\0\0\0\0\3ab"),
	BYTES_INIT("\xff\xff\xff\xff\xff\xff\xff\xffxy"),
};

TEST_EACH(taking_past_the_end_leaves_the_rest_absent, short_records)
{
	Span rest = short_records[row];

	ck_assert_ptr_null(span_take_field(&rest).data);
	ck_assert_int_eq(span_take_number(&rest), 0);
	ck_assert_ptr_null(rest.data);
}

TEST(spans_sort_by_bytes_then_length)
{
	ck_assert_int_lt(span_compare(BYTES("a"), BYTES("a\0")), 0);
	ck_assert_int_lt(span_compare(BYTES("a\0b"), BYTES("a\0c")), 0);
	ck_assert_int_gt(span_compare(BYTES("\xff"), BYTES("zz")), 0);
}
