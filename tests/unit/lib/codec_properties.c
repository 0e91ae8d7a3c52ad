/* Any text that a browser can hold comes back exactly, however a client spells it. */
#include "tests/unit/states.h"

#define CODE_POINTS 0x110000

static bool is_surrogate(gunichar c)
{
	return c >= 0xd800 && c <= 0xdfff;
}

/* One text, as its bytes and as the inside of a JSON string. */
typedef struct {
	Buffer bytes, spelling;
} Text;

static void text_clear(Text *text)
{
	buffer_clear(&text->bytes);
	buffer_clear(&text->spelling);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Text, text_clear)

static void add_escape(Buffer *out, gunichar unit)
{
	buffer_add_text(out, "\\u");
	for (int shift = 12; shift >= 0; shift -= 4)
		buffer_add_char(out, "0123456789ABCDEF"[unit >> shift & 15]);
}

static void add_code_point(Text *text, gunichar c, bool escaped)
{
	char utf8[6];
	Span bytes = { utf8, (size_t)g_unichar_to_utf8(c, utf8) };

	buffer_add(&text->bytes, bytes);
	if (!escaped && c >= ' ' && c != '"' && c != '\\' && !is_surrogate(c)) {
		buffer_add(&text->spelling, bytes);
	} else if (c < 0x10000) {
		add_escape(&text->spelling, c);
	} else {
		add_escape(&text->spelling, 0xd800 + ((c - 0x10000) >> 10));
		add_escape(&text->spelling, 0xdc00 + (c & 0x3ff));
	}
}

/* Uses the text as a cookie's name and value, and as a storage key, its value and a tombstone. */
static void check_round_trip(const Text *text)
{
	const char *spelling = buffer_span(&text->spelling).data;
	g_auto(Buffer) sent = { 0 }, written = { 0 }, scratch = { 0 };

	buffer_printf(&sent,
	              "{\"cookies\":[{\"name\":\"%1$s\",\"value\":\"%1$s\",\"domain\":\"a\"}],"
	              "\"local_storage\":{\"http://a\":{\"%1$s\":\"%1$s\"}},"
	              "\"tombstones\":{\"local_storage\":[{\"origin\":\"http://a\",\"key\":\"%1$s\"}]}}",
	              spelling);

	g_auto(Export) first = export_from(buffer_span(&sent));

	export_write(&written, &first);

	g_auto(Export) second = export_from(buffer_span(&written));

	assert_that(state_count(second.entries) == 2 &&
	                    state_find(second.entries, state_first(second.tombstones)),
	            "a key was lost: %.60s", spelling);
	STATE_FOR_EACH(entry, second.entries) {
		Span value =
			entry->scope.kind == KIND_COOKIES ? json_get(entry->value, "value") : entry->value;

		assert_that(span_equal(key_label(entry), buffer_span(&text->bytes)), "a key changed: %.60s",
		            spelling);
		assert_that(span_equal(json_text(value, &scratch), buffer_span(&text->bytes)),
		            "a value changed: %.60s", spelling);
	}
}

static const bool escaping[] = { false, true };

/* Downwards, so that no high surrogate comes just before a low one. */
TEST_EACH(every_code_point_survives, escaping)
{
	for (gunichar block = 0; block < CODE_POINTS; block += 0x1000) {
		g_auto(Text) text = { 0 };

		for (gunichar c = block + 0x1000; c-- > block;)
			add_code_point(&text, c, escaping[row]);
		check_round_trip(&text);
	}
}

TEST(awkward_neighbours_survive)
{
	static const gunichar awkward[] = { 0,      '\n',   '"',    '\\',   '/',    'u',     '{',
		                            '[',    ':',    0x7f,   0xff,   0x2028, 0xd7ff,  0xd800,
		                            0xdbff, 0xdc00, 0xdfff, 0xfeff, 0xffff, 0x1d800, 0x10ffff };
	g_autoptr(GRand) rand = unit_rand();

	for (int round = 0; round < 2000; round++) {
		g_auto(Text) text = { 0 };
		gunichar last = 0;

		for (int left = g_rand_int_range(rand, 0, 12); left; left--) {
			gunichar c = awkward[g_rand_int_range(rand, 0, G_N_ELEMENTS(awkward))];

			/* Together these two would be one code point. */
			if (is_surrogate(last) && last < 0xdc00 && is_surrogate(c) && c >= 0xdc00)
				continue;
			add_code_point(&text, c, g_rand_boolean(rand));
			last = c;
		}
		check_round_trip(&text);
	}
}
