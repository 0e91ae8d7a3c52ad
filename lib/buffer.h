/* A growing run of bytes that may hold plaintext: it is wiped whenever it moves or is freed.
 * A zeroed Buffer is empty. One with contents always has a NUL after them. */
#pragma once

#include "lib/span.h"

typedef struct {
	char *data;
	size_t len;
	size_t capacity;
} Buffer;

/* Wipes and frees the contents, leaving the buffer empty and usable. */
void buffer_clear(Buffer *buffer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Buffer, buffer_clear)

/* Moves the contents to where there is room for `len` more bytes. */
void buffer_grow(Buffer *buffer, size_t len);

/* Makes room for `len` more bytes, so that adding them moves nothing. */
static inline void buffer_reserve(Buffer *buffer, size_t len)
{
	if (!buffer->data || buffer->capacity - buffer->len <= len)
		buffer_grow(buffer, len);
}

/* Adds `len` bytes for the caller to fill, and returns them. */
static inline char *buffer_extend(Buffer *buffer, size_t len)
{
	buffer_reserve(buffer, len);

	char *added = buffer->data + buffer->len;

	buffer->len += len;
	added[len] = '\0';
	return added;
}

static inline void buffer_add(Buffer *buffer, Span bytes)
{
	if (bytes.len)
		memcpy(buffer_extend(buffer, bytes.len), bytes.data, bytes.len);
}

static inline void buffer_add_char(Buffer *buffer, char c)
{
	*buffer_extend(buffer, 1) = c;
}

void buffer_truncate(Buffer *buffer, size_t len);
void buffer_add_text(Buffer *buffer, const char *text);
void buffer_printf(Buffer *buffer, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds a comma, unless a JSON array or object has just been opened. */
void buffer_add_comma(Buffer *buffer);

static inline Span buffer_span(const Buffer *buffer)
{
	return (Span){ buffer->data ? buffer->data : "", buffer->len };
}

/* Binary records: big-endian 64-bit numbers, and fields led by their length.
 * Taking past the end leaves `from` absent, so one check after the last field is enough. */
void buffer_add_number(Buffer *buffer, gint64 number);
void buffer_add_field(Buffer *buffer, Span field);
gint64 span_take_number(Span *from);
Span span_take_field(Span *from);
