/* A strict RFC 8259 reader that hands out spans of its input, so that nothing is changed by being read.
 *
 * It allocates nothing. The first syntax error sticks: every later call finds the end of the input,
 * and reader_finish() reports the error. */
#pragma once

#include "lib/problem.h"

/* The deepest nesting that any reader follows. */
#define READER_MAX_DEPTH 512

typedef enum {
	JSON_NONE, /* no value here */
	JSON_NULL,
	JSON_BOOLEAN,
	JSON_NUMBER,
	JSON_STRING,
	JSON_ARRAY,
	JSON_OBJECT
} JsonType;

typedef struct {
	const char *start, *at, *end;
	unsigned depth;
	unsigned max_depth;
	bool just_entered;
	const char *expected; /* set by a syntax error */
	size_t failed_at;
} Reader;

Reader reader_of(Span text);

/* The type of the next value, judged by its first byte. */
JsonType reader_peek(Reader *reader);

/* Checks the next value, moves past it and returns its text. */
Span reader_take(Reader *reader);

/* Moves past the next value if it is null. */
bool reader_take_null(Reader *reader);

/* Steps into the next value if it is an array or object of this type. */
bool reader_enter(Reader *reader, JsonType type);

/* Move to the next value of the container last entered, which the caller must then take or enter.
 * At its end they leave the container and return false. `name` is a JSON string, with its quotes. */
bool reader_next_item(Reader *reader);
bool reader_next_member(Reader *reader, Span *name);

/* Fails, naming the byte offset, on a syntax error so far or if anything but white space is left. */
bool reader_finish(Reader *reader, GError **error);

/* Reads one value into `target`. For a value of the wrong shape, the message is what follows the value's
 * JSON pointer (" must be a string"), and each caller puts its own step in front ("/name"). */
typedef bool (*ReadFunc)(Reader *reader, void *target, GError **error);

/* Reads a whole document with `read`. A failure names a byte offset or a JSON pointer. */
bool reader_document(Span text, unsigned max_depth, ReadFunc read, void *target, GError **error);
