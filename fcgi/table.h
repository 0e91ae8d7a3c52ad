/* A compact hash table for the keys of a request, which can hold millions, chosen by a stranger.
 * A key is a tag and a name. Records are numbered from 0 as they are added, and never move or go. */
#pragma once

#include "lib/buffer.h"

/* How each record begins. */
typedef struct {
	guint32 tag;
	guint32 name_at, name_len;
} TableKey;

typedef struct Table Table;

#define TABLE_NONE G_MAXUINT32

Table *table_new(size_t record_bytes);

/* Wipes the names. */
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* The number of the key's record. A missing one is made, zeroed, if `adds`, and otherwise is TABLE_NONE. */
guint32 table_find(Table *table, guint32 tag, Span name, bool adds);

/* The same in two steps. Other work between them hides the wait for memory, which is most of the cost. */
guint32 table_foresee(const Table *table, guint32 tag, Span name);
guint32 table_find_foreseen(Table *table, guint32 hash, guint32 tag, Span name, bool adds);

/* Frees what is needed only to find keys. */
void table_close(Table *table);

guint32 table_count(const Table *table);
void *table_record(const Table *table, guint32 number);

/* A NUL follows it. It lasts until the next record is added. */
Span table_name(const Table *table, const TableKey *key);
