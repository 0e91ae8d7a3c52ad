#include "cdp-agent/guard/tokens.h"

#define TOKEN_MIN_BYTES 16
#define NAMED_MIN_BYTES 12

/* Inside a larger value, what is shorter and has no telling name is mostly the id of something. */
#define INNER_MIN_BYTES 40

/* In a stored database, a member's name and its value have other words between them. */
#define NAME_REACH_WORDS 3
#define NAME_MAX_BYTES 100

#define MIN_LETTERS 3
#define MIN_CASE_CHANGES 3

static bool ends_word(char c)
{
	return (guchar)c <= ' ' || c == '"' || c == '\\' || c == ',' || c == ';' || c == '&' || c == '{' ||
	       c == '}' || c == '[' || c == ']';
}

static Span take_word(Span *rest)
{
	size_t len = 0;

	while (rest->len && ends_word(rest->data[0]))
		span_take(rest, 1);
	while (len < rest->len && !ends_word(rest->data[len]))
		len++;
	return span_take(rest, len);
}

static bool names_credential(Span name)
{
	static const char *const parts[] = { "token", "secret", "sess",       "sid",  "auth", "jwt",
		                             "key",   "passw",  "credential", "csrf", "xsrf" };
	char text[NAME_MAX_BYTES + 1];

	g_snprintf(text, sizeof text, "%.*s", (int)MIN(name.len, NAME_MAX_BYTES), name.len ? name.data : "");
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		if (strcasestr(text, parts[i]))
			return true;
	return false;
}

/* Not a word, a number, a date or the name of a time zone. */
static bool looks_random(Span word)
{
	size_t letters = 0, digits = 0, case_changes = 0;

	for (size_t i = 0; i < word.len && case_changes < MIN_CASE_CHANGES; i++) {
		letters += g_ascii_isalpha(word.data[i]);
		digits += g_ascii_isdigit(word.data[i]);
		case_changes += i && g_ascii_islower(word.data[i - 1]) && g_ascii_isupper(word.data[i]);
	}
	return (digits && letters >= MIN_LETTERS) || case_changes >= MIN_CASE_CHANGES;
}

static bool is_address(Span word)
{
	return word.data[0] == '/' ? memchr(word.data, '.', word.len) || !looks_random(word)
	                           : memchr(word.data, '@', word.len) ||
	                                     memmem(word.data, word.len, "://", strlen("://"));
}

static void consider(Secrets *secrets, Span word, bool is_named, size_t min_bytes)
{
	if (word.len >= (is_named ? NAMED_MIN_BYTES : min_bytes) && (is_named || looks_random(word)) &&
	    !is_address(word))
		secrets_add(secrets, word);
}

static void collect_words(Secrets *secrets, bool is_named, Span value)
{
	unsigned reach = 0;

	for (Span rest = value, word; (word = take_word(&rest)).len;) {
		const char *equals = memchr(word.data, '=', MIN(word.len, NAME_MAX_BYTES));
		Span name = equals ? span_between(word.data, equals) : word;
		bool is_all = word.len + strlen("\"\"") >= value.len;

		/* What is named as a credential may still be an object, whose members' names are no secrets.
		 */
		if (is_all)
			consider(secrets, word, is_named, TOKEN_MIN_BYTES);
		else if (!span_starts_with(rest, "\":"))
			consider(secrets, word, false, reach || is_named ? TOKEN_MIN_BYTES : INNER_MIN_BYTES);
		if (equals && names_credential(name))
			consider(secrets, span_between(equals + 1, word.data + word.len), true, 0);
		reach = word.len <= NAME_MAX_BYTES && names_credential(name) ? NAME_REACH_WORDS
		                                                             : reach - (reach > 0);
	}
}

void tokens_collect(Secrets *secrets, Span name, Span value)
{
	if (value.len < NAMED_MIN_BYTES)
		return;

	bool is_named = names_credential(name);
	g_autoptr(GBytes) plain = memchr(value.data, '%', value.len)
	                                  ? g_uri_unescape_bytes(value.data, (gssize)value.len, NULL, NULL)
	                                  : NULL;

	collect_words(secrets, is_named, value);
	if (plain)
		collect_words(secrets, is_named, span_of_bytes(plain));
}

bool tokens_may_be_in(Span text)
{
	size_t run = 0;

	/* The scheme and the host of an address do not count. */
	for (size_t at = 0; at < text.len && run < NAMED_MIN_BYTES; at++) {
		run = (guchar)text.data[at] <= ' ' ? 0 : run + 1;
		if (!span_starts_with(span_from(text, at), "://"))
			continue;
		for (at += strlen("://"), run = 0;
		     at < text.len && (guchar)text.data[at] > ' ' && text.data[at] != '/';)
			at++;
	}
	return run >= NAMED_MIN_BYTES;
}
