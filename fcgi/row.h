/* The plaintext of one row of user_auth_sites, whose entries are of one kind: their JSON, ready for splicing,
 * and then the time at which each entry's value last changed, in the entries' order. */
#pragma once

#include "fcgi/seal.h"
#include "lib/export.h"

/* The least that a stored row takes beyond its entries' entry_size(): once, and for each entry. */
#define ROW_EMPTY_BYTES (SEAL_EXTRA_BYTES + sizeof(gint64) + 1)

static inline size_t row_framing_bytes(Kind kind)
{
	return sizeof(gint64) + (kind == KIND_COOKIES ? strlen(",") : strlen("\"\":,"));
}

/* What a row with this plaintext takes when it is stored. An empty one is not stored. */
static inline gint64 row_stored_bytes(const Buffer *plain)
{
	return plain->len ? (gint64)(plain->len + SEAL_EXTRA_BYTES) : 0;
}

/* Builds a row from entries that come in the order of a state. Zero it first. */
typedef struct {
	Buffer plain, times;
	Kind kind;
	Buffer scope; /* of the last entry */
} RowWriter;

void row_writer_clear(RowWriter *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RowWriter, row_writer_clear)

void row_add(RowWriter *writer, const Entry *entry);

/* Hands over the plaintext, which is empty if there is no entry. */
Buffer row_finish(RowWriter *writer);

/* The JSON within `plain`: empty for a row with no entries, and absent for a damaged one. */
Span row_text(Span plain);

/* Calls `visit` with each entry in order. Only its value, which points into `plain`, outlasts the call. */
typedef void (*EntryFunc)(void *data, const Entry *entry);
bool row_scan(Span plain, Kind kind, EntryFunc visit, void *data);

/* The first entry's domain or origin as a new string, or NULL. */
char *row_first_scope(Span plain, Kind kind);
