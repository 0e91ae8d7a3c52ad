/* The changes that a commit asks for: those of merge_list_changes(), at about 50 bytes each. No state is
 * built, and what the commit mentions without changing it takes no more than a few megabytes. */
#pragma once

#include "lib/commit.h"
#include "lib/merge.h"

/* The changes to one scope, which are numbered from `first` up to `end` in the order of their names. */
typedef struct {
	Scope scope;
	guint32 first, end;
} DeltaScope;

typedef struct Delta Delta;

/* The body must outlive the result. */
Delta *delta_read(Span body, unsigned max_depth, GError **error);
void delta_free(Delta *delta);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Delta, delta_free)

/* All but its states. */
const Commit *delta_commit(const Delta *delta);

/* DeltaScopes, in the order of a state. */
const GArray *delta_scopes(const Delta *delta);

/* A change, with the entries that it points at. */
typedef struct {
	Change change;
	Entry entry, before;
} DeltaChange;

void delta_get(const Delta *delta, const DeltaScope *scope, guint32 number, DeltaChange *into);

/* Why a change is skipped, for the caller to read or set. It is one of Skip. */
guint8 *delta_skip(const Delta *delta, guint32 number);

/* Appends the `skipped` member, if any change was. */
void delta_write_skipped(const Delta *delta, Buffer *out);
