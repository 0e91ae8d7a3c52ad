#include "tests/unit/fcgi/rows.h"
#include "tests/unit/states.h"

#define COOKIES                                                                                              \
	"[{'name':'b','value':'1','domain':'.A.test'},{'name':'a','value':'\\ud800','domain':'a.test'}]"
#define STORAGE "{'https://a.test':{'':'2','\\u0000':'3'}}"
#define ENTRIES                                                                                              \
	"{'cookies':" COOKIES ",'local_storage':" STORAGE ",'indexed_db':{'http://a.test':{'db':[null]}}}"

/* The entries changed at 1, 2, 3 and so on. */
static Buffer packed_entries(void)
{
	g_autoptr(State) state = state_from(JSON(ENTRIES));
	Buffer packed = { 0 };
	gint64 ms = 0;

	STATE_FOR_EACH(entry, state)
		state_put(state, &(Entry){ entry->scope, entry->name, entry->value, ++ms });
	row_pack(&packed, state);
	return packed;
}

TEST(entries_come_back_each_with_its_time)
{
	g_auto(Buffer) packed = packed_entries();
	g_autoptr(State) state = row_unpack(buffer_span(&packed));
	gint64 ms = 0;

	assert_state(state, ENTRIES);
	STATE_FOR_EACH(entry, state) {
		ms++;
		ck_assert_int_eq(entry->ms, ms);
	}
}

TEST(text_is_ready_for_splicing)
{
	g_auto(Buffer) packed = packed_entries();
	StateText text;

	ck_assert(row_text(buffer_span(&packed), &text));
	assert_bytes(text.kinds[KIND_COOKIES], JSON(COOKIES));
	assert_bytes(text.kinds[KIND_LOCAL_STORAGE], JSON(STORAGE));
	assert_text(text.kinds[KIND_SESSION_STORAGE], "{}");
}

TEST(state_with_no_entries_is_no_bytes)
{
	g_autoptr(State) state = state_new(), unpacked = row_unpack(BYTES(""));
	g_auto(Buffer) packed = { 0 };

	state_add_scope(state, (Scope){ KIND_COOKIES, "a.test" });
	row_pack(&packed, state);
	ck_assert_uint_eq(packed.len, 0);
	ck_assert_uint_eq(state_count(unpacked), 0);
}

TEST(row_that_is_too_short_or_too_long_is_refused)
{
	g_auto(Buffer) packed = packed_entries();

	for (size_t len = 1; len < packed.len; len++)
		assert_that(!row_unpack((Span){ packed.data, len }), "%zu bytes", len);
	buffer_add_number(&packed, 0);
	ck_assert_ptr_null(row_unpack(buffer_span(&packed)));
}

TEST(row_from_before_a_kind_was_added_is_read)
{
	g_auto(Buffer) packed = { 0 };

	buffer_add_number(&packed, 1);
	buffer_add_field(&packed, JSON(COOKIES));
	buffer_add_number(&packed, 1);
	buffer_add_number(&packed, 2);

	g_autoptr(State) state = row_unpack(buffer_span(&packed));

	assert_state(state, "{'cookies':" COOKIES "}");
}

TEST(row_with_an_unknown_kind_is_refused_rather_than_read_in_part)
{
	g_auto(Buffer) packed = packed_entries();
	StateText text;

	packed.data[sizeof(gint64) - 1]++;
	ck_assert(!row_text(buffer_span(&packed), &text));
	ck_assert_ptr_null(row_unpack(buffer_span(&packed)));
}
