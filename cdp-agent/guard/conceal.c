#include "cdp-agent/guard/conceal.h"

#include "lib/json.h"

#define MAX_DEPTH 2
#define BASE64_MIN_CHARS 8
#define BASE64_GROUP 4
#define REF_START "[ref=e"

/* The text is decoded, rather than each secret encoded: there are far more bytes of secrets. */
static void mark(const Secrets *const *sets, Span text, bool *flags, unsigned depth);

/* Appends what an escape at the start of `rest` stands for, and returns its length; or 0. */
typedef size_t (*Unescape)(Span rest, Buffer *out);

static bool has_hex(Span rest, size_t from, size_t count)
{
	for (size_t i = from; i < from + count; i++)
		if (i >= rest.len || !g_ascii_isxdigit(rest.data[i]))
			return false;
	return true;
}

static void add_character(Buffer *out, gunichar code)
{
	g_unichar_to_utf8(code, buffer_extend(out, (size_t)g_unichar_to_utf8(code, NULL)));
}

static size_t unescape_url(Span rest, Buffer *out)
{
	if (rest.data[0] != '%' || !has_hex(rest, 1, 2))
		return 0;
	buffer_add_char(out,
	                (char)(g_ascii_xdigit_value(rest.data[1]) * 16 + g_ascii_xdigit_value(rest.data[2])));
	return strlen("%20");
}

static size_t unescape_form(Span rest, Buffer *out)
{
	if (rest.data[0] != '+')
		return unescape_url(rest, out);
	buffer_add_char(out, ' ');
	return 1;
}

/* A page with no charset sends its forms in Latin-1, and any other character as HTML writes it. */
static size_t unescape_latin(Span rest, Buffer *out)
{
	size_t len = unescape_form(rest, out);
	gunichar code = len ? (guchar)out->data[out->len - 1] : 0;

	if (len) {
		buffer_truncate(out, out->len - 1);
		add_character(out, code);
	}
	return len;
}

static size_t unescape_html(Span rest, Buffer *out)
{
	static const char *const named[] = { "&&amp;", "<&lt;", ">&gt;", "\"&quot;" };
	size_t len = strlen("&#");
	gunichar code = 0;

	for (size_t i = 0; rest.data[0] == '&' && i < G_N_ELEMENTS(named); i++) {
		if (span_starts_with(rest, named[i] + 1)) {
			buffer_add_char(out, named[i][0]);
			return strlen(named[i] + 1);
		}
	}
	if (!span_starts_with(rest, "&#"))
		return 0;
	while (len < MIN(rest.len, strlen("&#1114111")) && g_ascii_isdigit(rest.data[len]))
		code = code * 10 + (gunichar)g_ascii_digit_value(rest.data[len++]);
	if (!span_starts_with(span_from(rest, len), ";") || !g_unichar_validate(code))
		return 0;
	add_character(out, code);
	return len + 1;
}

static size_t json_escape_len(Span rest, size_t at)
{
	if (at + 1 >= rest.len || rest.data[at] != '\\')
		return 0;
	if (rest.data[at + 1] == 'u')
		return has_hex(rest, at + 2, 4) ? strlen("\\u0020") : 0;
	return rest.data[at + 1] && strchr("\"\\/bfnrt", rest.data[at + 1]) ? 2 : 0;
}

static size_t unescape_json(Span rest, Buffer *out)
{
	size_t len = json_escape_len(rest, 0);
	char string[sizeof "\"\\ud83d\\ude00\""];

	if (!len)
		return 0;
	/* The first half of a surrogate pair. */
	if (len > 2 && g_ascii_tolower(rest.data[2]) == 'd' && strchr("89ab", g_ascii_tolower(rest.data[3])))
		len += json_escape_len(rest, len);
	g_snprintf(string, sizeof string, "\"%.*s\"", (int)len, rest.data);
	json_decode(out, span_of(string));
	return len;
}

static void mark_escaped(const Secrets *const *sets, Span text, bool *flags, unsigned depth,
                         Unescape unescape)
{
	g_auto(Buffer) plain = { 0 };
	g_autofree size_t *starts =
		g_new(size_t, text.len + 1); /* for each plain byte, where it comes from */
	bool any = false;

	for (size_t at = 0; at < text.len;) {
		size_t first = plain.len, len = unescape(span_from(text, at), &plain);

		if (!len)
			buffer_add_char(&plain, text.data[at]);
		while (first < plain.len)
			starts[first++] = at;
		any |= len > 0;
		at += MAX(len, 1);
	}
	starts[plain.len] = text.len;

	g_autofree bool *inner = g_new0(bool, plain.len + 1);

	if (any)
		mark(sets, buffer_span(&plain), inner, depth + 1);
	for (size_t i = 0; any && i < plain.len; i++)
		if (inner[i])
			memset(flags + starts[i], true, starts[i + 1] - starts[i]);
}

static bool is_base64(char c)
{
	return g_ascii_isalnum(c) || c == '+' || c == '/' || c == '-' || c == '_';
}

/* A run may start with other text, as a path does, so each way to group its characters is tried. */
static void mark_base64_run(const Secrets *const *sets, Span run, bool is_cut, bool *flags, unsigned depth)
{
	for (size_t skip = 0; skip < BASE64_GROUP; skip++) {
		size_t chars = run.len - skip, len = 0;
		g_auto(Buffer) plain = { 0 };

		buffer_add(&plain, span_from(run, skip));
		buffer_add_text(&plain, "AAA");
		g_base64_decode_inplace(g_strdelimit(g_strdelimit(plain.data, "-", '+'), "_", '/'), &len);
		len = chars * 3 / 4;
		buffer_truncate(&plain, len);
		buffer_add_text(&plain, is_cut ? "…" : "");

		g_autofree bool *inner = g_new0(bool, plain.len);

		mark(sets, buffer_span(&plain), inner, depth + 1);
		for (size_t i = 0; i < len; i++)
			if (inner[i])
				memset(flags + skip + i * 4 / 3, true, 2);
	}
}

static void mark_base64(const Secrets *const *sets, Span text, bool *flags, unsigned depth)
{
	for (size_t at = 0, end; at < text.len; at = end + 1) {
		for (end = at; end < text.len && is_base64(text.data[end]);)
			end++;
		if (end - at >= BASE64_MIN_CHARS)
			mark_base64_run(sets, (Span){ text.data + at, end - at },
			                span_starts_with(span_from(text, end), "…"), flags + at, depth);
	}
}

static void mark(const Secrets *const *sets, Span text, bool *flags, unsigned depth)
{
	static const struct {
		char sign;
		Unescape unescape;
	} escapes[] = { { '%', unescape_url },
		        { '+', unescape_form },
		        { '%', unescape_latin },
		        { '&', unescape_html },
		        { '\\', unescape_json } };

	for (const Secrets *const *set = sets; *set; set++)
		secrets_mark(*set, text, flags);
	if (depth == MAX_DEPTH)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(escapes); i++)
		if (memchr(text.data, escapes[i].sign, text.len))
			mark_escaped(sets, text, flags, depth, escapes[i].unescape);
	mark_base64(sets, text, flags, depth);
}

static void spare_refs(const char *text, bool *flags)
{
	for (const char *at = text; (at = strstr(at, REF_START)); at++) {
		size_t len = strlen(REF_START) + strspn(at + strlen(REF_START), "0123456789");

		if (at[len] == ']')
			memset(flags + (at - text), false, len + 1);
	}
}

void conceal(GString *text, const Secrets *const *sets)
{
	size_t bytes = 0;

	for (const Secrets *const *set = sets; *set; set++)
		bytes += secrets_bytes(*set);
	if (!bytes)
		return;

	g_autofree bool *flags = g_new0(bool, text->len + 1);
	g_auto(Buffer) original = { 0 };
	bool was_hidden = false;

	buffer_add(&original, (Span){ text->str, text->len });
	mark(sets, buffer_span(&original), flags, 0);
	spare_refs(text->str, flags);
	g_string_truncate(text, 0);

	/* A character goes whole, or stays whole. */
	for (size_t at = 0, len; at < original.len; at += len) {
		len = MIN((size_t)g_utf8_skip[(guchar)original.data[at]], original.len - at);

		bool hidden = memchr(flags + at, true, len) != NULL;

		if (!hidden)
			g_string_append_len(text, original.data + at, (gssize)len);
		else if (!was_hidden)
			g_string_append(text, CONCEALED);
		was_hidden = hidden;
	}
}
