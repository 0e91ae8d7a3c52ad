/* A set of cookies and storage entries, sorted by kind, scope and name. */
#pragma once

#include "lib/kind.h"
#include "lib/span.h"

/* One cookie domain, or one origin's storage of one kind. */
typedef struct {
	Kind kind;
	const char *name; /* canonical; see host.h */
} Scope;

/* The order of scopes in a state. Within one, entries are in span_compare()'s order of their names. */
static inline int scope_compare(Scope a, Scope b)
{
	return a.kind != b.kind ? (int)a.kind - (int)b.kind : strcmp(a.name, b.name);
}

/* An entry's key is its scope and name. Functions that take a `key` look at nothing else. */
typedef struct {
	Scope scope;
	Span name;  /* a storage key's text; for a cookie, see key.h */
	Span value; /* JSON: a storage value, or the whole cookie; absent in a state that only lists keys */
	gint64 ms;  /* when the value last changed, or 0; in a list of ages, how long ago */
} Entry;

typedef struct State State;

/* A state that copies the entries put into it, and wipes them when they go. */
State *state_new(void);

/* A state that copies keys only: the values put into it must outlive it. */
State *state_new_view(void);

State *state_copy(const State *state);
void state_free(State *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(State, state_free)

/* Frees `*state` and puts `with` in its place. */
void state_replace(State **state, State *with);

size_t state_count(const State *state);

/* An entry stays where it is until its key is put or removed. */
const Entry *state_find(const State *state, const Entry *key);
void state_put(State *state, const Entry *entry);
void state_put_key(State *state, const Entry *key, gint64 ms);
void state_remove(State *state, const Entry *key);

/* A scope is there from its first entry, or from being added, until it is removed, even when it is empty. */
void state_add_scope(State *state, Scope scope);
bool state_has_scope(const State *state, Scope scope);
void state_remove_scope(State *state, Scope scope);

/* A walk may remove or replace the entry or the scope that it is at. */
typedef struct {
	GTreeNode *next_scope, *next_entry;
	Kind last_kind;
} StateWalk;

/* For state_walk_in(): every scope of one kind. */
#define SCOPE_ALL(kind) ((Scope){ kind, "" })

StateWalk state_walk(const State *state);
StateWalk state_walk_in(const State *state, Scope scope);
const Entry *state_next(StateWalk *walk);
const Scope *state_next_scope(StateWalk *walk);

#define STATE_WALK(Type, item, start, next)                                                                  \
	for (StateWalk item##_walk = (start), *item##_in = &item##_walk; item##_in; item##_in = NULL)        \
		for (const Type *item; (item = next(item##_in));)
#define STATE_FOR_EACH(entry, state) STATE_WALK(Entry, entry, state_walk(state), state_next)
#define STATE_FOR_EACH_IN(entry, state, scope)                                                               \
	STATE_WALK(Entry, entry, state_walk_in(state, scope), state_next)
#define STATE_FOR_EACH_SCOPE(scope, state) STATE_WALK(Scope, scope, state_walk(state), state_next_scope)

/* Whether both are there and mean the same in every field. */
bool entry_equal(const Entry *a, const Entry *b);

/* The same, except that of a cookie only the `value` field counts. */
bool entry_same_value(const Entry *a, const Entry *b);

/* The bytes that an entry counts for against a limit. */
size_t entry_size(const Entry *entry);
