/* The plaintext of one row of user_auth_sites: the number of kinds, each kind's JSON ready for
 * splicing, and then the time at which each entry's value last changed, in the entries' order. */
#pragma once

#include "lib/export.h"

/* The least that a row takes beyond its entries' entry_size(): once, and for each entry. */
#define ROW_EMPTY_BYTES (sizeof(gint64) + KIND_COUNT * (sizeof(gint64) + sizeof "[]" - 1))

static inline size_t row_framing_bytes(Kind kind)
{
	return sizeof(gint64) + (kind == KIND_COOKIES ? 0 : strlen("\"\":,"));
}

/* Builds a row from entries that come in the order of a state. Zero it first. */
typedef struct {
	Buffer plain, times;
	Buffer scope;     /* of the last entry */
	unsigned kinds;   /* how many have been begun */
	size_t length_at; /* of the last of them */
} RowWriter;

void row_writer_clear(RowWriter *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RowWriter, row_writer_clear)

void row_add(RowWriter *writer, const Entry *entry);

/* Hands over the plaintext, which is empty if there is no entry. */
Buffer row_finish(RowWriter *writer);

/* The text points into `plain`. An empty span is a row with no entries. */
bool row_text(Span plain, StateText *text);

/* Calls `visit` with each entry in order. Only its value, which points into `plain`, outlasts the call. */
typedef void (*EntryFunc)(void *data, const Entry *entry);
bool row_scan(Span plain, EntryFunc visit, void *data);

/* The first entry's domain or origin as a new string, or NULL. */
char *row_first_scope(Span plain);
