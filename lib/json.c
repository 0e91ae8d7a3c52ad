#include "lib/json.h"

#define MAX_COUNT 9007199254740991.0

static const char escape_letters[] = "\"\\bfnrt";
static const char escape_meanings[] = "\"\\\b\f\n\r\t";

JsonType json_type_of(Span value)
{
	Reader reader = reader_of(value);

	return reader_peek(&reader);
}

bool json_is_unset(Span value)
{
	return json_type_of(value) <= JSON_NULL;
}

Span json_get(Span object, const char *name)
{
	Reader reader = reader_of(object);
	Span found = SPAN_NONE, member;

	if (!reader_enter(&reader, JSON_OBJECT))
		return found;
	while (reader_next_member(&reader, &member)) {
		Span value = reader_take(&reader);

		if (json_is(member, name))
			found = value;
	}
	return found;
}

static gunichar code_unit(const char *escape)
{
	gunichar unit = 0;

	for (int i = 2; i < 6; i++)
		unit = unit << 4 | (gunichar)g_ascii_xdigit_value(escape[i]);
	return unit;
}

/* Appends the escape at `at`, and returns what follows it. */
static const char *decode_escape(Buffer *out, const char *at)
{
	if (at[1] != 'u') {
		const char *letter = strchr(escape_letters, at[1]);

		buffer_add(out, (Span){ letter ? &escape_meanings[letter - escape_letters] : &at[1], 1 });
		return at + 2;
	}

	gunichar c = code_unit(at);
	char utf8[6];

	at += 6;
	if ((c & 0xfc00) == 0xd800 && at[0] == '\\' && at[1] == 'u' && (code_unit(at) & 0xfc00) == 0xdc00) {
		c = 0x10000 + ((c & 0x3ff) << 10 | (code_unit(at) & 0x3ff));
		at += 6;
	}
	buffer_add(out, (Span){ utf8, (size_t)g_unichar_to_utf8(c, utf8) });
	return at;
}

void json_decode(Buffer *out, Span string)
{
	if (string.len < 2)
		return;

	const char *at = string.data + 1, *end = string.data + string.len - 1, *escape;

	while ((escape = memchr(at, '\\', (size_t)(end - at)))) {
		buffer_add(out, span_between(at, escape));
		at = decode_escape(out, escape);
	}
	buffer_add(out, span_between(at, end));
}

/* Most strings that are decoded are names of a few bytes, for which a call costs more than a loop. */
static bool has_escape(Span string)
{
	if (string.len > 16)
		return memchr(string.data, '\\', string.len) != NULL;
	for (size_t i = 1; i < string.len - 1; i++)
		if (string.data[i] == '\\')
			return true;
	return false;
}

Span json_text(Span string, Buffer *scratch)
{
	if (string.len < 2 || string.data[0] != '"')
		return SPAN_NONE;
	if (!has_escape(string))
		return (Span){ string.data + 1, string.len - 2 };
	buffer_truncate(scratch, 0);
	json_decode(scratch, string);
	return buffer_span(scratch);
}

char *json_dup(Span string)
{
	g_auto(Buffer) scratch = { 0 };
	Span text = json_text(string, &scratch);

	return text.data && g_utf8_validate_len(text.data, text.len, NULL) ? g_strndup(text.data, text.len)
	                                                                   : NULL;
}

bool json_is(Span value, const char *text)
{
	g_auto(Buffer) scratch = { 0 };
	Span found = json_text(value, &scratch);

	return found.data && span_is(found, text);
}

double json_number(Span value, double otherwise)
{
	if (json_type_of(value) != JSON_NUMBER)
		return otherwise;

	g_autofree char *text = g_strndup(value.data, value.len);

	return g_ascii_strtod(text, NULL);
}

bool json_count(Span value, gint64 *count)
{
	double number = json_number(value, -1);

	if (number < 0 || number > MAX_COUNT || number != (double)(gint64)number)
		return false;
	*count = (gint64)number;
	return true;
}

/* Significant digits and a power of ten, which is exact where a double is not. */
static void canonical_number(Buffer *out, Span number)
{
	g_autofree char *text = g_strndup(number.data, number.len);
	g_auto(Buffer) digits = { 0 };
	const char *at = text + (text[0] == '-');
	gint64 exponent = 0;
	bool fraction = false;

	for (; g_ascii_isdigit(*at) || *at == '.'; at++) {
		exponent -= fraction;
		if (*at == '.')
			fraction = true;
		else if (*at != '0' || digits.len)
			buffer_add_char(&digits, *at);
	}
	for (; digits.len && digits.data[digits.len - 1] == '0'; exponent++)
		buffer_truncate(&digits, digits.len - 1);

	gint64 power = *at ? g_ascii_strtoll(at + 1, NULL, 10) : 0;

	if (!digits.len)
		buffer_add_char(out, '0');
	else if (power > G_MAXINT64 / 2 || power < G_MININT64 / 2)
		buffer_add(out, number);
	else
		buffer_printf(out, "%s%se%" G_GINT64_FORMAT, text[0] == '-' ? "-" : "", digits.data,
		              exponent + power);
}

static void canonical(Buffer *out, Reader *reader);

typedef struct {
	Buffer name, value;
} Member;

static void member_clear(void *data)
{
	Member *member = data;

	buffer_clear(&member->name);
	buffer_clear(&member->value);
}

static int member_compare(const void *a, const void *b)
{
	return span_compare(buffer_span(&((const Member *)a)->name), buffer_span(&((const Member *)b)->name));
}

static void canonical_object(Buffer *out, Reader *reader)
{
	g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(Member));
	Span name;

	g_array_set_clear_func(members, member_clear);
	while (reader_next_member(reader, &name)) {
		Member member = { 0 };

		json_decode(&member.name, name);
		canonical(&member.value, reader);
		g_array_append_val(members, member);
	}
	/* The sort is stable, so of members with one name the last is the one that counts. */
	g_array_sort(members, member_compare);
	for (guint i = 0; i < members->len; i++) {
		const Member *member = &g_array_index(members, Member, i);

		if (i + 1 < members->len && member_compare(member, member + 1) == 0)
			continue;
		json_encode(out, buffer_span(&member->name));
		buffer_add(out, buffer_span(&member->value));
	}
}

/* Appends a form that two values share exactly when they mean the same. */
static void canonical(Buffer *out, Reader *reader)
{
	g_auto(Buffer) scratch = { 0 };

	if (reader_enter(reader, JSON_OBJECT)) {
		buffer_add_char(out, '{');
		canonical_object(out, reader);
	} else if (reader_enter(reader, JSON_ARRAY)) {
		buffer_add_char(out, '[');
		while (reader_next_item(reader))
			canonical(out, reader);
	} else if (reader_peek(reader) == JSON_STRING) {
		json_encode(out, json_text(reader_take(reader), &scratch));
	} else if (reader_peek(reader) == JSON_NUMBER) {
		canonical_number(out, reader_take(reader));
	} else {
		buffer_add(out, reader_take(reader));
	}
	buffer_add_char(out, ';');
}

bool json_equal(Span a, Span b)
{
	if (span_equal(a, b))
		return true;

	g_auto(Buffer) form_a = { 0 }, form_b = { 0 };
	Reader reader_a = reader_of(a), reader_b = reader_of(b);

	canonical(&form_a, &reader_a);
	canonical(&form_b, &reader_b);
	return span_equal(buffer_span(&form_a), buffer_span(&form_b));
}

void json_encode(Buffer *out, Span text)
{
	size_t copied = 0;

	buffer_add_char(out, '"');
	for (size_t i = 0; i < text.len; i++) {
		const guchar *at = (const guchar *)text.data + i;
		bool surrogate = at[0] == 0xed && i + 2 < text.len && at[1] >= 0xa0;

		if (!surrogate && at[0] >= ' ' && at[0] != '"' && at[0] != '\\')
			continue;

		const char *meaning = at[0] ? strchr(escape_meanings, at[0]) : NULL;

		buffer_add(out, (Span){ text.data + copied, i - copied });
		if (meaning)
			buffer_add(out,
			           (Span){ (char[]){ '\\', escape_letters[meaning - escape_meanings] }, 2 });
		else
			buffer_printf(out, "\\u%04x", surrogate ? g_utf8_get_char((const char *)at) : at[0]);
		i += surrogate ? 2 : 0;
		copied = i + 1;
	}
	if (copied < text.len)
		buffer_add(out, (Span){ text.data + copied, text.len - copied });
	buffer_add_char(out, '"');
}

void json_encode_name(Buffer *out, const char *name)
{
	buffer_add_comma(out);
	json_encode(out, span_of(name));
	buffer_add_char(out, ':');
}

void json_encode_text_member(Buffer *out, const char *name, const char *text)
{
	if (!text)
		return;
	json_encode_name(out, name);
	json_encode(out, span_of(text));
}

void json_encode_count_member(Buffer *out, const char *name, gint64 count)
{
	json_encode_name(out, name);
	buffer_printf(out, "%" G_GINT64_FORMAT, count);
}

void json_copy_members(Buffer *out, Span object, const char *const *except)
{
	Reader reader = reader_of(object);
	Span name;

	for (reader_enter(&reader, JSON_OBJECT); reader_next_member(&reader, &name);) {
		Span value = reader_take(&reader);
		const char *const *unwanted = except;

		while (*unwanted && !json_is(name, *unwanted))
			unwanted++;
		if (*unwanted || !value.data)
			continue;
		buffer_add_comma(out);
		buffer_add(out, span_between(name.data, value.data + value.len));
	}
}
