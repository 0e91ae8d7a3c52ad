#include "cdp-agent/guard/secrets.h"

#include <sodium.h>

#define WORD_MAX_BYTES 5
#define START_MIN_BYTES 8

/* Text may be cut in the middle of an escape. */
#define ESCAPE_MAX_BYTES 6

/* Few places in a text start as any secret does, and this filter passes over the rest. */
#define FILTER_BYTES 4
#define FILTER_BITS 20

typedef struct {
	Span text; /* the key */
	size_t count;
	char bytes[];
} Secret;

struct Secrets {
	GTree *sorted;
	size_t bytes;
	bool short_starts[G_MAXUINT8 + 1];
	guint8 starts[((size_t)1 << FILTER_BITS) / CHAR_BIT];
};

static int compare(const void *a, const void *b, void *unused)
{
	return span_compare(*(const Span *)a, *(const Span *)b);
}

static void secret_free(void *data)
{
	Secret *secret = data;

	sodium_memzero(secret->bytes, secret->text.len);
	g_free(secret);
}

Secrets *secrets_new(void)
{
	Secrets *secrets = g_new0(Secrets, 1);

	secrets->sorted = g_tree_new_full(compare, NULL, NULL, secret_free);
	return secrets;
}

void secrets_free(Secrets *secrets)
{
	g_tree_unref(secrets->sorted);
	g_free(secrets);
}

static guint32 hash_start(const char *text)
{
	guint32 start;

	memcpy(&start, text, FILTER_BYTES);
	return (guint32)((guint64)start * 2654435761U) >> (32 - FILTER_BITS);
}

void secrets_add(Secrets *secrets, Span text)
{
	Secret *secret = g_tree_lookup(secrets->sorted, &text);

	if (secret)
		secret->count++;
	if (secret || !text.len)
		return;
	secret = g_malloc(sizeof *secret + text.len);
	secret->text = (Span){ memcpy(secret->bytes, text.data, text.len), text.len };
	secret->count = 1;
	g_tree_insert(secrets->sorted, &secret->text, secret);
	secrets->bytes += sizeof *secret + text.len;
	if (text.len < FILTER_BYTES)
		secrets->short_starts[(guchar)text.data[0]] = true;
	else
		secrets->starts[hash_start(text.data) / CHAR_BIT] |=
			(guint8)(1U << hash_start(text.data) % CHAR_BIT);
}

void secrets_remove(Secrets *secrets, Span text)
{
	Secret *secret = g_tree_lookup(secrets->sorted, &text);

	if (!secret || --secret->count)
		return;
	secrets->bytes -= sizeof *secret + text.len;
	g_tree_remove(secrets->sorted, &text);
}

size_t secrets_bytes(const Secrets *secrets)
{
	return secrets->bytes;
}

static bool may_start(const Secrets *secrets, Span rest)
{
	return secrets->short_starts[(guchar)rest.data[0]] ||
	       (rest.len >= FILTER_BYTES &&
	        secrets->starts[hash_start(rest.data) / CHAR_BIT] & 1U << hash_start(rest.data) % CHAR_BIT);
}

static size_t shared_len(GTreeNode *node, Span text)
{
	const Span *secret = node ? g_tree_node_key(node) : &SPAN_NONE;
	size_t len = 0;

	while (len < MIN(secret->len, text.len) && secret->data[len] == text.data[len])
		len++;
	return len;
}

static bool is_whole_word(Span text, size_t at, size_t len)
{
	return !(at && g_ascii_isalnum(text.data[at - 1]) && g_ascii_isalnum(text.data[at])) &&
	       !(at + len < text.len && g_ascii_isalnum(text.data[at + len - 1]) &&
	         g_ascii_isalnum(text.data[at + len]));
}

static bool is_cut(Span rest, size_t len)
{
	for (size_t at = len;
	     len >= START_MIN_BYTES && at < MIN(rest.len, len + ESCAPE_MAX_BYTES) && rest.data[at] != ' ';
	     at++)
		if (span_starts_with(span_from(rest, at), "…"))
			return true;
	return false;
}

/* In sorted order, a text's neighbours are the secrets that have the most in common with its start. */
static size_t match_at(const Secrets *secrets, Span text, size_t at)
{
	Span rest = { text.data + at, text.len - at };

	for (Span start = rest; start.len;) {
		GTreeNode *after = g_tree_upper_bound(secrets->sorted, &start);
		GTreeNode *before = after ? g_tree_node_previous(after) : g_tree_node_last(secrets->sorted);
		size_t len = shared_len(before, start), most = MAX(len, shared_len(after, start));
		bool is_whole = before && len == ((const Span *)g_tree_node_key(before))->len;

		if (is_cut(rest, most))
			return most;
		if (is_whole && (len > WORD_MAX_BYTES || is_whole_word(text, at, len)))
			return len;
		start.len = len - is_whole;
	}
	return 0;
}

void secrets_mark(const Secrets *secrets, Span text, bool *flags)
{
	for (size_t at = 0; secrets->bytes && at < text.len; at++)
		if (may_start(secrets, span_from(text, at)))
			memset(flags + at, true, match_at(secrets, text, at));
}
