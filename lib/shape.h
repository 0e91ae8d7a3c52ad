/* Reads JSON objects of a known shape into structs, from a table of their members. */
#pragma once

#include "lib/json.h"

typedef struct {
	const char *name;
	ReadFunc read;
	size_t offset; /* of read's target within the struct */
	bool required;
} Field;

typedef enum {
	UNKNOWN_REFUSED,
	UNKNOWN_IGNORED
} UnknownMembers;

/* Reads an object. `fields` has at most 32 rows, then one with no name. A null member counts as absent. */
bool shape_read(Reader *reader, const Field *fields, UnknownMembers unknown, void *target, GError **error);

/* Calls `read` with the same target for each element of an array. */
bool shape_read_array(Reader *reader, ReadFunc read, void *target, GError **error);

/* Calls `read` for each member of an object, with the member's name as a JSON string. */
typedef bool (*ReadMemberFunc)(Reader *reader, Span name, void *target, GError **error);
bool shape_read_map(Reader *reader, ReadMemberFunc read, void *target, GError **error);

/* ReadFuncs, by what `target` points to. */
bool shape_any(Reader *reader, void *target, GError **error);     /* Span */
bool shape_string(Reader *reader, void *target, GError **error);  /* Span, with its quotes */
bool shape_boolean(Reader *reader, void *target, GError **error); /* bool */
bool shape_count(Reader *reader, void *target, GError **error);   /* gint64 */
bool shape_label(Reader *reader, void *target,
                 GError **error); /* char *: a new string; see label_is_valid() */

#define LABEL_RULE "1 to 255 bytes of UTF-8 with no control character"

/* Whether text keeps LABEL_RULE, as the name of a user, a run or a writer must. */
bool label_is_valid(const char *text);

/* Sets PROBLEM_INVALID_BODY with " must be <what>", and returns false. */
bool shape_expected(GError **error, const char *what);
