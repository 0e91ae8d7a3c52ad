/* The kinds of state that a browser holds. Everything but cookies is a map of origins to keys to values. */
#pragma once

#include <stdbool.h>

/* Stored rows name their kind by its number: add new ones at the end. */
typedef enum {
	KIND_COOKIES,
	KIND_LOCAL_STORAGE,
	KIND_SESSION_STORAGE,
	KIND_INDEXED_DB,
	KIND_COUNT
} Kind;

typedef struct {
	const char *member;        /* in a state, its tombstones and its ages */
	const char *scopes_member; /* in observed_scopes */
	bool written_when_empty;
	bool any_value; /* any JSON, not only strings */
} KindInfo;

extern const KindInfo kinds[KIND_COUNT];
