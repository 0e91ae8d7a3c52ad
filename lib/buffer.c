#include "lib/buffer.h"

#include <sodium.h>
#include <stdio.h>

void buffer_clear(Buffer *buffer)
{
	if (!buffer->data)
		return;
	buffer_truncate(buffer, 0);
	g_free(buffer->data);
	*buffer = (Buffer){ 0 };
}

void buffer_grow(Buffer *buffer, size_t len)
{
	/* Not realloc, which would leave a copy behind. */
	Buffer larger = { .len = buffer->len,
		          .capacity = MAX(buffer->len + len + 232, buffer->capacity * 2) };

	larger.data = g_malloc(larger.capacity);
	memcpy(larger.data, buffer_span(buffer).data, buffer->len + 1);
	buffer_clear(buffer);
	*buffer = larger;
}

void buffer_truncate(Buffer *buffer, size_t len)
{
	if (len >= buffer->len)
		return;
	sodium_memzero(buffer->data + len, buffer->len - len);
	buffer->len = len;
}

void buffer_add_text(Buffer *buffer, const char *text)
{
	buffer_add(buffer, span_of(text));
}

void buffer_printf(Buffer *buffer, const char *format, ...)
{
	va_list args, again;
	char small[256];

	va_start(args, format);
	va_copy(again, args);

	size_t len = (size_t)vsnprintf(small, sizeof small, format, args);

	if (len < sizeof small) {
		buffer_add(buffer, (Span){ small, len });
	} else {
		g_autofree char *text = g_strdup_vprintf(format, again);

		buffer_add_text(buffer, text);
	}
	va_end(again);
	va_end(args);
}

void buffer_add_comma(Buffer *buffer)
{
	if (buffer->len && buffer->data[buffer->len - 1] != '[' && buffer->data[buffer->len - 1] != '{')
		buffer_add_char(buffer, ',');
}

void buffer_add_number(Buffer *buffer, gint64 number)
{
	gint64 stored = GINT64_TO_BE(number);

	buffer_add(buffer, (Span){ (const char *)&stored, sizeof stored });
}

void buffer_add_field(Buffer *buffer, Span field)
{
	buffer_add_number(buffer, (gint64)field.len);
	buffer_add(buffer, field);
}

gint64 span_take_number(Span *from)
{
	gint64 stored = 0;
	Span bytes = span_take(from, sizeof stored);

	if (bytes.data)
		memcpy(&stored, bytes.data, sizeof stored);
	return GINT64_FROM_BE(stored);
}

Span span_take_field(Span *from)
{
	return span_take(from, (size_t)span_take_number(from));
}
