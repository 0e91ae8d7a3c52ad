/* The service's reply to a snapshot, a commit or a clear, as the agent reads it and as base.json holds it. */
#pragma once

#include "lib/export.h"
#include "lib/owner.h"
#include "lib/sites.h"

/* What is known of a profile at one version, besides its entries. */
typedef struct {
	Owner owner;
	gint64 version;
	gint64 cleared_at_version;
	Sites *cleared_sites; /* NULL for none */
	Sites *sites;         /* those that the run is limited to; NULL for all */
} Stamp;

void stamp_clear(Stamp *stamp);

/* Rows for shape_read(), for a Stamp at this offset of the target, and the members that they read. */
/* clang-format off */
#define STAMP_FIELDS(offset) \
	OWNER_FIELDS((offset) + offsetof(Stamp, owner)), \
	{ "cleared_at_version", shape_count, (offset) + offsetof(Stamp, cleared_at_version), false }, \
	{ "cleared_sites", sites_read_versions, (offset) + offsetof(Stamp, cleared_sites), false }, \
	{ "sites", sites_read_names, (offset) + offsetof(Stamp, sites), false }
/* clang-format on */
void stamp_write(Buffer *out, const Stamp *stamp);

typedef struct {
	Stamp stamp;
	State *state;   /* NULL in a minimal reply */
	State *skipped; /* notes; see notes.h */
	char *etag;     /* or NULL */
} Snapshot;

/* A ReadFunc whose target, a `State *` that may be NULL, is replaced by the entries that are read. */
bool snapshot_read_state(Reader *reader, void *target, GError **error);

Snapshot *snapshot_parse(Span json, GError **error);
void snapshot_free(Snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_free)

/* Limits it to these sites as well. NULL changes nothing. */
void snapshot_narrow(Snapshot *snapshot, Sites *limit);

void snapshot_write(Buffer *out, const Snapshot *snapshot);
