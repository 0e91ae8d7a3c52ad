/* The meaning of JSON values, given as spans that a Reader has checked. An absent span is a valid argument.
 *
 * Text is WTF-8: UTF-8 that may also hold NUL and lone surrogates, as a browser's strings can. */
#pragma once

#include "lib/buffer.h"
#include "lib/reader.h"

JsonType json_type_of(Span value);

/* Whether the value is absent or null. */
bool json_is_unset(Span value);

/* The last member of this name, or an absent span. */
Span json_get(Span object, const char *name);

/* Walks an array, with `item` as each element. Anything else has no elements. */
#define JSON_FOR_EACH(item, array)                                                                           \
	for (Reader item##_reader = reader_of(array), *item##_in = &item##_reader;                           \
	     item##_in && reader_enter(item##_in, JSON_ARRAY); item##_in = NULL)                             \
		for (Span item; reader_next_item(item##_in) && (item = reader_take(item##_in)).data;)

/* Appends a string's text. */
void json_decode(Buffer *out, Span string);

/* A string's text: a part of `string` where that is possible, or else the new contents of `scratch`. */
Span json_text(Span string, Buffer *scratch);

/* A string's text as a new C string. NULL for another type, and for text with a NUL or a lone surrogate. */
char *json_dup(Span string);

/* Whether the value is a string with this text. */
bool json_is(Span value, const char *text);

/* `otherwise` if the value is no number. */
double json_number(Span value, double otherwise);

/* Succeeds for a whole number from 0 to 2^53 - 1, however it is written. */
bool json_count(Span value, gint64 *count);

/* Equality by meaning: escapes, the spelling of numbers and the order of members do not count. */
bool json_equal(Span a, Span b);

/* Appends text as a JSON string. The result is valid UTF-8, since lone surrogates are escaped. */
void json_encode(Buffer *out, Span text);

/* Appends a member's name and its colon, after a comma if one is due. */
void json_encode_name(Buffer *out, const char *name);

/* Append a whole member. A NULL text is left out. */
void json_encode_text_member(Buffer *out, const char *name, const char *text);
void json_encode_count_member(Buffer *out, const char *name, gint64 count);

/* Appends an object's members as they are written, but for those in `except`, which ends with NULL. */
void json_copy_members(Buffer *out, Span object, const char *const *except);
