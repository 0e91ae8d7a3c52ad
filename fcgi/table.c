#include "fcgi/table.h"

#include <sodium.h>

#define BLOCK_RECORDS 256
#define FIRST_SLOTS 64

typedef struct {
	guint32 hash;
	guint32 ordinal; /* the record's number plus 1, or 0 for a free slot */
} Slot;

struct Table {
	size_t record_bytes;
	guint32 count;
	guint32 latest; /* what table_find() last gave, as a key tends to come again at once */
	GPtrArray *blocks;
	Buffer names;
	Slot *slots;
	size_t slot_count; /* a power of two */
};

Table *table_new(size_t record_bytes)
{
	Table *table = g_new(Table, 1);

	*table = (Table){ .record_bytes = record_bytes,
		          .blocks = g_ptr_array_new_with_free_func(g_free),
		          .slots = g_new0(Slot, FIRST_SLOTS),
		          .slot_count = FIRST_SLOTS };
	return table;
}

void table_close(Table *table)
{
	g_clear_pointer(&table->slots, g_free);
}

void table_free(Table *table)
{
	table_close(table);
	g_ptr_array_unref(table->blocks);
	buffer_clear(&table->names);
	g_free(table);
}

guint32 table_count(const Table *table)
{
	return table->count;
}

void *table_record(const Table *table, guint32 number)
{
	return (char *)table->blocks->pdata[number / BLOCK_RECORDS] +
	       number % BLOCK_RECORDS * table->record_bytes;
}

Span table_name(const Table *table, const TableKey *key)
{
	return (Span){ table->names.data + key->name_at, key->name_len };
}

/* SipHash under a secret of this process, so that no one can choose keys that collide. */
static guint32 hash_of(guint32 tag, Span name)
{
	static guint64 secret[2];
	guint64 hash;

	while (!secret[0])
		randombytes_buf(secret, sizeof secret);
	crypto_shorthash((guchar *)&hash, (const guchar *)(name.data ? name.data : ""), name.len,
	                 (const guchar *)(guint64[]){ secret[0], secret[1] ^ tag });
	return (guint32)hash;
}

static bool has_key(const Table *table, guint32 number, guint32 tag, Span name)
{
	const TableKey *key = table_record(table, number);

	return key->tag == tag && span_equal(table_name(table, key), name);
}

static void double_slots(Table *table)
{
	size_t count = 2 * table->slot_count;
	Slot *slots = g_new0(Slot, count);

	for (const Slot *slot = table->slots; slot < table->slots + table->slot_count; slot++) {
		if (!slot->ordinal)
			continue;

		size_t at = slot->hash & (count - 1);

		while (slots[at].ordinal)
			at = (at + 1) & (count - 1);
		slots[at] = *slot;
	}
	table_close(table);
	table->slots = slots;
	table->slot_count = count;
}

static void add_record(Table *table, guint32 tag, Span name)
{
	if (table->count % BLOCK_RECORDS == 0)
		g_ptr_array_add(table->blocks, g_malloc(BLOCK_RECORDS * table->record_bytes));

	TableKey *key = memset(table_record(table, table->count++), 0, table->record_bytes);

	*key = (TableKey){ tag, (guint32)table->names.len, (guint32)name.len };
	buffer_add(&table->names, name);
	buffer_add_char(&table->names, '\0');
	if (table->count > table->slot_count / 4 * 3)
		double_slots(table);
}

guint32 table_foresee(const Table *table, guint32 tag, Span name)
{
	guint32 hash = hash_of(tag, name);

	__builtin_prefetch(&table->slots[hash & (table->slot_count - 1)]);
	return hash;
}

guint32 table_find_foreseen(Table *table, guint32 hash, guint32 tag, Span name, bool adds)
{
	size_t mask = table->slot_count - 1, at = hash & mask;

	for (const Slot *slot; (slot = &table->slots[at])->ordinal; at = (at + 1) & mask)
		if (slot->hash == hash && has_key(table, slot->ordinal - 1, tag, name))
			return slot->ordinal - 1;
	if (!adds)
		return TABLE_NONE;
	table->slots[at] = (Slot){ hash, table->count + 1 };
	add_record(table, tag, name);
	return table->count - 1;
}

guint32 table_find(Table *table, guint32 tag, Span name, bool adds)
{
	if (table->latest >= table->count || !has_key(table, table->latest, tag, name))
		table->latest = table_find_foreseen(table, hash_of(tag, name), tag, name, adds);
	return table->latest;
}
