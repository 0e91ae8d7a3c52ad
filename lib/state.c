#include "lib/state.h"

#include "lib/json.h"

#include <sodium.h>

struct State {
	GTree *shelves;
	size_t count;
	bool borrows;
};

/* The entries of one scope. */
typedef struct {
	Scope scope;
	GTree *slots;
	char name[];
} Shelf;

typedef struct {
	Entry entry;
	size_t len;
	char bytes[];
} Slot;

static int compare_scopes(const void *a, const void *b, void *unused)
{
	return scope_compare(*(const Scope *)a, *(const Scope *)b);
}

static int compare_entries(const void *a, const void *b, void *unused)
{
	return span_compare(((const Entry *)a)->name, ((const Entry *)b)->name);
}

static void slot_free(void *data)
{
	Slot *slot = data;

	sodium_memzero(slot->bytes, slot->len);
	g_free(slot);
}

static void shelf_free(void *data)
{
	Shelf *shelf = data;

	g_tree_unref(shelf->slots);
	g_free(shelf);
}

State *state_new(void)
{
	State *state = g_new0(State, 1);

	state->shelves = g_tree_new_full(compare_scopes, NULL, NULL, shelf_free);
	return state;
}

State *state_new_view(void)
{
	State *state = state_new();

	state->borrows = true;
	return state;
}

State *state_copy(const State *state)
{
	State *copy = state_new();

	STATE_FOR_EACH_SCOPE(scope, state)
		state_add_scope(copy, *scope);
	STATE_FOR_EACH(entry, state)
		state_put(copy, entry);
	return copy;
}

void state_free(State *state)
{
	if (!state)
		return;
	g_tree_unref(state->shelves);
	g_free(state);
}

void state_replace(State **state, State *with)
{
	state_free(*state);
	*state = with;
}

size_t state_count(const State *state)
{
	return state->count;
}

static Shelf *find_shelf(const State *state, Scope scope)
{
	return g_tree_lookup(state->shelves, &scope);
}

static Shelf *ensure_shelf(State *state, Scope scope)
{
	Shelf *shelf = find_shelf(state, scope);

	if (shelf)
		return shelf;

	size_t size = strlen(scope.name) + 1;

	shelf = g_malloc(sizeof *shelf + size);
	shelf->scope = (Scope){ scope.kind, memcpy(shelf->name, scope.name, size) };
	shelf->slots = g_tree_new_full(compare_entries, NULL, NULL, slot_free);
	g_tree_insert(state->shelves, &shelf->scope, shelf);
	return shelf;
}

const Entry *state_find(const State *state, const Entry *key)
{
	const Shelf *shelf = find_shelf(state, key->scope);

	return shelf ? g_tree_lookup(shelf->slots, key) : NULL;
}

static Span slot_keep(Slot *slot, Span bytes)
{
	char *copy = slot->bytes + slot->len;

	if (bytes.len)
		memcpy(copy, bytes.data, bytes.len);
	slot->len += bytes.len;
	return (Span){ copy, bytes.len };
}

void state_put(State *state, const Entry *entry)
{
	Shelf *shelf = ensure_shelf(state, entry->scope);
	bool copies_value = !state->borrows && entry->value.data;
	Slot *slot = g_malloc(sizeof *slot + entry->name.len + (copies_value ? entry->value.len : 0));

	slot->len = 0;
	slot->entry = (Entry){ shelf->scope, slot_keep(slot, entry->name), entry->value, entry->ms };
	if (copies_value)
		slot->entry.value = slot_keep(slot, entry->value);
	state->count -= (size_t)g_tree_nnodes(shelf->slots);
	g_tree_replace(shelf->slots, &slot->entry, slot);
	state->count += (size_t)g_tree_nnodes(shelf->slots);
}

void state_put_key(State *state, const Entry *key, gint64 ms)
{
	state_put(state, &(Entry){ .scope = key->scope, .name = key->name, .ms = ms });
}

void state_remove(State *state, const Entry *key)
{
	Shelf *shelf = find_shelf(state, key->scope);

	if (shelf && g_tree_remove(shelf->slots, key))
		state->count--;
}

void state_add_scope(State *state, Scope scope)
{
	ensure_shelf(state, scope);
}

bool state_has_scope(const State *state, Scope scope)
{
	return find_shelf(state, scope) != NULL;
}

void state_remove_scope(State *state, Scope scope)
{
	Shelf *shelf = find_shelf(state, scope);

	if (!shelf)
		return;
	state->count -= (size_t)g_tree_nnodes(shelf->slots);
	g_tree_remove(state->shelves, &shelf->scope);
}

StateWalk state_walk(const State *state)
{
	return (StateWalk){ .next_scope = g_tree_node_first(state->shelves), .last_kind = KIND_COUNT };
}

StateWalk state_walk_in(const State *state, Scope scope)
{
	if (!*scope.name)
		return (StateWalk){ .next_scope = g_tree_lower_bound(state->shelves, &scope),
			            .last_kind = scope.kind };

	const Shelf *shelf = find_shelf(state, scope);

	return (StateWalk){ .next_entry = shelf ? g_tree_node_first(shelf->slots) : NULL };
}

static void *advance(GTreeNode **node)
{
	if (!*node)
		return NULL;

	void *value = g_tree_node_value(*node);

	*node = g_tree_node_next(*node);
	return value;
}

const Entry *state_next(StateWalk *walk)
{
	for (const Shelf *shelf; !walk->next_entry && (shelf = (const Shelf *)state_next_scope(walk));)
		walk->next_entry = g_tree_node_first(shelf->slots);
	return advance(&walk->next_entry);
}

const Scope *state_next_scope(StateWalk *walk)
{
	const Scope *scope = advance(&walk->next_scope);

	return scope && scope->kind <= walk->last_kind ? scope : NULL;
}

bool entry_equal(const Entry *a, const Entry *b)
{
	return a && b && json_equal(a->value, b->value);
}

bool entry_same_value(const Entry *a, const Entry *b)
{
	if (!a || !b || a->scope.kind != KIND_COOKIES)
		return entry_equal(a, b);
	return json_equal(json_get(a->value, "value"), json_get(b->value, "value"));
}

size_t entry_size(const Entry *entry)
{
	return entry->value.len + (entry->scope.kind == KIND_COOKIES ? 0 : entry->name.len);
}
