/* The three-way merge: what a run changed since its base, applied key by key to the current state. */
#pragma once

#include "lib/export.h"

typedef enum {
	CHANGE_SET,     /* added, or given another value */
	CHANGE_REFRESH, /* a cookie with its old value and other attributes, such as a later expiry */
	CHANGE_DELETE
} ChangeType;

/* Why a change was not applied. */
typedef enum {
	SKIP_NONE,
	SKIP_NEWER_VALUE,
	SKIP_DELETED,
	SKIP_NOT_OBSERVED,
	SKIP_NOT_IN_BASE,
	SKIP_SITE_CLEARED,
	SKIP_SITE_NOT_ALLOWED
} Skip;

typedef struct {
	ChangeType type;
	const Entry *entry;  /* the new entry, or the tombstone */
	const Entry *before; /* in the base, or NULL */
	gint64 age_ms;
	Skip skip;
} Change;

/* Says what a run did to one key, from its entry in the base and in the new state, either of which may be
 * NULL. Returns false if it did nothing. */
bool merge_classify(const Entry *before, const Entry *entry, bool tombstoned, ChangeType *type);

/* A cookie domain is observed with or without its dot. Returns its other spelling, or NULL for an origin. */
char *merge_twin_of(Scope scope);

/* The Changes from `base` to `export`, which must outlive the result. */
GArray *merge_list_changes(const State *base, const Export *export);

/* Decides what becomes of `stored`, which may be NULL, under a change. Returns false if it stays, having set
 * the change's `skip` if that is why. Otherwise it is replaced by `merged`, or deleted if that has no value.
 * `base_is_current` says that no one else has written since the base was read. */
bool merge_decide(Change *change, const Entry *stored, bool base_is_current, gint64 now_ms, Entry *merged);

/* Carries out merge_decide() in a state. */
bool merge_apply(State *current, Change *change, bool base_is_current, gint64 now_ms);

/* The reason's name in the API. */
const char *merge_skip_name(Skip skip);

/* Adds a change, if it was skipped, to the `skipped` member, which is all of `out` from `start` on. */
void merge_add_skipped(Buffer *out, size_t start, const Change *change);
