#include "lib/reader.h"

static const char too_deep[] = "less nesting";

Reader reader_of(Span text)
{
	const char *start = text.data ? text.data : "";

	return (Reader){
		.start = start, .at = start, .end = start + text.len, .max_depth = READER_MAX_DEPTH
	};
}

static bool fail(Reader *reader, const char *expected)
{
	if (!reader->expected) {
		reader->expected = expected;
		reader->failed_at = (size_t)(reader->at - reader->start);
	}
	reader->at = reader->end;
	return false;
}

static inline char current(const Reader *reader)
{
	return (char)(reader->at < reader->end ? *reader->at : 0);
}

static inline bool accept_byte(Reader *reader, char wanted)
{
	if (current(reader) != wanted)
		return false;
	reader->at++;
	return true;
}

static inline char skip_space(Reader *reader)
{
	char c;

	while ((c = current(reader)) <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t'))
		reader->at++;
	return c;
}

/* Skips ASCII that needs no thought, 16 bytes at a time: most of a state is long tokens. */
static inline const char *skip_plain(const char *at, const char *end)
{
	typedef signed char Bytes __attribute__((vector_size(16)));
	typedef guint64 Words __attribute__((vector_size(16)));

	for (; end - at >= (ptrdiff_t)sizeof(Bytes); at += sizeof(Bytes)) {
		Bytes bytes;

		memcpy(&bytes, at, sizeof bytes);

		/* What is beyond ASCII is negative. */
		Words special = (Words)((bytes < ' ') | (bytes == '"') | (bytes == '\\'));
		guint64 first = GUINT64_FROM_LE(special[0]), second = GUINT64_FROM_LE(special[1]);

		if (first | second)
			return at + (first ? __builtin_ctzll(first) / 8 : 8 + __builtin_ctzll(second) / 8);
	}
	return at;
}

static bool skip_escape(Reader *reader)
{
	reader->at++;
	if (accept_byte(reader, 'u')) {
		for (int i = 0; i < 4; i++, reader->at++)
			if (!g_ascii_isxdigit(current(reader)))
				return fail(reader, "four hex digits");
		return true;
	}
	if (!current(reader) || !strchr("\"\\/bfnrt", current(reader)))
		return fail(reader, "a valid escape");
	reader->at++;
	return true;
}

static bool skip_non_ascii(Reader *reader)
{
	const char *run = reader->at;

	while ((guchar)current(reader) >= 0x80)
		reader->at++;
	return g_utf8_validate_len(run, (gsize)(reader->at - run), &reader->at) ||
	       fail(reader, "valid UTF-8");
}

static bool skip_rest_of_string(Reader *reader)
{
	for (;;) {
		reader->at = skip_plain(reader->at, reader->end);

		guchar c = (guchar)current(reader);

		if (c == '"')
			return accept_byte(reader, '"');
		if (c < ' ')
			return fail(reader, "a closing quote or an escaped control character");
		if (c == '\\')
			skip_escape(reader);
		else if (c >= 0x80)
			skip_non_ascii(reader);
		else
			reader->at++;
	}
}

static inline void skip_string(Reader *reader)
{
	reader->at = skip_plain(reader->at + 1, reader->end);
	if (!accept_byte(reader, '"'))
		skip_rest_of_string(reader);
}

static bool skip_digits(Reader *reader)
{
	if (!g_ascii_isdigit(current(reader)))
		return fail(reader, "a digit");
	while (g_ascii_isdigit(current(reader)))
		reader->at++;
	return true;
}

static void skip_number(Reader *reader)
{
	accept_byte(reader, '-');
	if (!accept_byte(reader, '0'))
		skip_digits(reader);
	if (accept_byte(reader, '.'))
		skip_digits(reader);
	if (accept_byte(reader, 'e') || accept_byte(reader, 'E')) {
		if (!accept_byte(reader, '+'))
			accept_byte(reader, '-');
		skip_digits(reader);
	}
}

static void skip_word(Reader *reader, const char *word)
{
	size_t len = strlen(word);

	if ((size_t)(reader->end - reader->at) >= len && memcmp(reader->at, word, len) == 0)
		reader->at += len;
	else
		fail(reader, "a value");
}

JsonType reader_peek(Reader *reader)
{
	char c = skip_space(reader);

	switch (c) {
	case '"':
		return JSON_STRING;
	case '{':
		return JSON_OBJECT;
	case '[':
		return JSON_ARRAY;
	case 't':
	case 'f':
		return JSON_BOOLEAN;
	case 'n':
		return JSON_NULL;
	default:
		return c == '-' || g_ascii_isdigit(c) ? JSON_NUMBER : JSON_NONE;
	}
}

Span reader_take(Reader *reader)
{
	JsonType type = reader_peek(reader);
	const char *start = reader->at;
	Span name;

	switch (type) {
	case JSON_STRING:
		skip_string(reader);
		break;
	case JSON_NUMBER:
		skip_number(reader);
		break;
	case JSON_BOOLEAN:
		skip_word(reader, *start == 't' ? "true" : "false");
		break;
	case JSON_NULL:
		skip_word(reader, "null");
		break;
	case JSON_ARRAY:
		for (reader_enter(reader, type); reader_next_item(reader);)
			reader_take(reader);
		break;
	case JSON_OBJECT:
		for (reader_enter(reader, type); reader_next_member(reader, &name);)
			reader_take(reader);
		break;
	case JSON_NONE:
		fail(reader, "a value");
	}
	return reader->expected ? SPAN_NONE : span_between(start, reader->at);
}

bool reader_take_null(Reader *reader)
{
	return reader_peek(reader) == JSON_NULL && reader_take(reader).data;
}

bool reader_enter(Reader *reader, JsonType type)
{
	if (reader_peek(reader) != type)
		return false;
	if (reader->depth == reader->max_depth)
		return fail(reader, too_deep);
	reader->at++;
	reader->depth++;
	reader->just_entered = true;
	return true;
}

static inline bool next(Reader *reader, char closer, const char *expected)
{
	bool first = reader->just_entered;

	reader->just_entered = false;
	skip_space(reader);
	if (accept_byte(reader, closer)) {
		reader->depth--;
		return false;
	}
	return first || accept_byte(reader, ',') || fail(reader, expected);
}

bool reader_next_item(Reader *reader)
{
	return next(reader, ']', "',' or ']'");
}

bool reader_next_member(Reader *reader, Span *name)
{
	if (!next(reader, '}', "',' or '}'"))
		return false;
	if (skip_space(reader) != '"')
		return fail(reader, "a member's name in double quotes");

	const char *start = reader->at;

	skip_string(reader);
	*name = span_between(start, reader->at);
	skip_space(reader);
	return accept_byte(reader, ':') || fail(reader, "':'");
}

static bool check(const Reader *reader, GError **error)
{
	if (!reader->expected)
		return true;
	if (reader->expected == too_deep)
		return problem_set(error, PROBLEM_TOO_DEEP,
		                   "nesting is over the limit of %u levels at byte %zu", reader->max_depth,
		                   reader->failed_at);
	return problem_set(error, PROBLEM_INVALID_JSON, "malformed JSON at byte %zu: expected %s%s",
	                   reader->failed_at, reader->expected,
	                   reader->start + reader->failed_at == reader->end ? ", but the text ends" : "");
}

bool reader_finish(Reader *reader, GError **error)
{
	skip_space(reader);
	if (reader->at != reader->end)
		fail(reader, "nothing after the value");
	return check(reader, error);
}

bool reader_document(Span text, unsigned max_depth, ReadFunc read, void *target, GError **error)
{
	Reader reader = reader_of(text);

	reader.max_depth = MIN(max_depth, READER_MAX_DEPTH);

	Reader syntax = reader;
	g_autoptr(GError) wrong_shape = NULL;

	if (read(&reader, target, &wrong_shape))
		return reader_finish(&reader, error);

	/* Broken syntax looks like a wrong shape to whoever meets it, and is the better explanation. */
	reader_take(&syntax);
	if (!reader_finish(&syntax, error))
		return false;
	if (wrong_shape->message[0] == ' ')
		g_prefix_error(&wrong_shape, "the document");
	g_propagate_error(error, g_steal_pointer(&wrong_shape));
	return false;
}
