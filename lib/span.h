/* Bytes with a length, owned by someone else. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>

typedef struct {
	const char *data; /* NULL means "absent", which differs from empty */
	size_t len;
} Span;

#define SPAN_NONE ((Span){ NULL, 0 })

/* Walks a GArray, with `item` pointing at each element. */
#define ARRAY_FOR_EACH(Type, item, array)                                                                    \
	for (Type *item = (Type *)(void *)(array)->data;                                                     \
	     item && item < (Type *)(void *)(array)->data + (array)->len; item++)

/* Walks a GTree in order. */
#define TREE_FOR_EACH(node, tree)                                                                            \
	for (GTreeNode *node = g_tree_node_first(tree); node; node = g_tree_node_next(node))

static inline Span span_of(const char *text)
{
	return (Span){ text, text ? strlen(text) : 0 };
}

static inline Span span_between(const char *start, const char *end)
{
	return (Span){ start, (size_t)(end - start) };
}

static inline Span span_of_bytes(GBytes *bytes)
{
	return (Span){ g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes) };
}

static inline int span_compare(Span a, Span b)
{
	int order = a.len && b.len ? memcmp(a.data, b.data, MIN(a.len, b.len)) : 0;

	return order ? order : (a.len > b.len) - (a.len < b.len);
}

static inline bool span_equal(Span a, Span b)
{
	return a.len == b.len && span_compare(a, b) == 0;
}

static inline bool span_is(Span span, const char *text)
{
	return span_equal(span, span_of(text));
}

static inline bool span_starts_with(Span span, const char *text)
{
	return span_is((Span){ span.data, MIN(span.len, strlen(text)) }, text);
}

/* `at` must be within the span, or at its end. */
static inline Span span_from(Span span, size_t at)
{
	return (Span){ span.data + at, span.len - at };
}

/* Removes the first `len` bytes and returns them. Too few bytes leave `from` absent. */
static inline Span span_take(Span *from, size_t len)
{
	if (!from->data || from->len < len)
		return *from = SPAN_NONE;

	Span taken = { from->data, len };

	*from = (Span){ from->data + len, from->len - len };
	return taken;
}

/* Removes the first line and returns it, without its LF, CRLF or CR. */
static inline Span span_take_line(Span *from)
{
	size_t len = 0;

	while (len < from->len && from->data[len] != '\n' && from->data[len] != '\r')
		len++;

	Span line = span_take(from, len);

	span_take(from, from->len && from->data[0] == '\r');
	span_take(from, from->len && from->data[0] == '\n');
	return line;
}

/* The text without the ASCII white space around it. */
static inline Span span_trim(Span text)
{
	while (text.len && g_ascii_isspace(text.data[0]))
		span_take(&text, 1);
	while (text.len && g_ascii_isspace(text.data[text.len - 1]))
		text.len--;
	return text;
}
