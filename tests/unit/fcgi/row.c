#include "tests/unit/fcgi/rows.h"
#include "tests/unit/states.h"

#define COOKIES                                                                                              \
	"[{'name':'b','value':'1','domain':'.A.test'},{'name':'a','value':'\\ud800','domain':'a.test'}]"
#define STORAGE "{'https://a.test':{'':'2','\\u0000':'3'}}"

static const struct {
	Kind kind;
	const char *text;
} samples[] = {
	{ KIND_COOKIES, COOKIES },
	{ KIND_LOCAL_STORAGE, STORAGE },
	{ KIND_INDEXED_DB, "{'http://a.test':{'db':[null]},'http://b.test':{'db':1}}" },
};

static const char *state_text(size_t sample)
{
	return unit_json("{'%s':%s}", kinds[samples[sample].kind].member, samples[sample].text).data;
}

/* The entries changed at 1, 2, 3 and so on. */
static Buffer packed_entries(size_t sample)
{
	g_autoptr(State) state = state_from(span_of(state_text(sample)));
	gint64 ms = 0;

	STATE_FOR_EACH(entry, state)
		state_put(state, &(Entry){ entry->scope, entry->name, entry->value, ++ms });
	return row_pack(state, samples[sample].kind);
}

TEST_EACH(entries_come_back_each_with_its_time, samples)
{
	g_auto(Buffer) packed = packed_entries(row);
	g_autoptr(State) state = row_unpack(buffer_span(&packed), samples[row].kind);
	gint64 ms = 0;

	assert_state(state, state_text(row));
	STATE_FOR_EACH(entry, state) {
		ms++;
		ck_assert_int_eq(entry->ms, ms);
	}
}

TEST_EACH(text_is_ready_for_splicing, samples)
{
	g_auto(Buffer) packed = packed_entries(row);

	assert_bytes(row_text(buffer_span(&packed)), JSON(samples[row].text));
}

TEST(state_with_no_entries_is_no_bytes)
{
	g_autoptr(State) state = state_new(), unpacked = row_unpack(BYTES(""), KIND_COOKIES);

	state_add_scope(state, (Scope){ KIND_COOKIES, "a.test" });

	g_auto(Buffer) packed = row_pack(state, KIND_COOKIES);

	ck_assert_uint_eq(packed.len, 0);
	ck_assert_uint_eq(state_count(unpacked), 0);
}

TEST_EACH(row_that_is_too_short_or_too_long_is_refused, samples)
{
	g_auto(Buffer) packed = packed_entries(row);

	for (size_t len = 1; len < packed.len; len++)
		assert_that(!row_unpack((Span){ packed.data, len }, samples[row].kind), "%zu bytes", len);
	buffer_add_number(&packed, 0);
	ck_assert_ptr_null(row_unpack(buffer_span(&packed), samples[row].kind));
}
