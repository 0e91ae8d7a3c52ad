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

/* The Changes from `base` to `export`, which must outlive the result. */
GArray *merge_list_changes(const State *base, const Export *export);

/* Applies a change that is not skipped yet, or sets its `skip`. Returns whether `current` changed.
 * `base_is_current` says that no one else has written since the base was read. */
bool merge_apply(State *current, Change *change, bool base_is_current, gint64 now_ms);

/* The reason's name in the API. */
const char *merge_skip_name(Skip skip);

/* Appends the `skipped` member, if any change was. */
void merge_write_skipped(Buffer *out, const GArray *changes);
