/* The body of POST /commit. */
#pragma once

#include "lib/export.h"

typedef struct {
	gint64 base_version;
	State *base;
	Export export;
	char *run_id;    /* or NULL */
	char *writer;    /* or NULL */
	gint64 sequence; /* with a writer */
} Commit;

/* An empty commit that owns what is put into it. */
Commit *commit_new(void);
void commit_free(Commit *commit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Commit, commit_free)

/* A commit whose two states go to sinks. */
typedef struct {
	Commit *commit;
	Sink base_state, new_state;
} CommitScan;

/* A ReadFunc whose target is a CommitScan with a commit from commit_new(). */
bool commit_scan(Reader *reader, void *target, GError **error);

/* A ReadFunc whose target is a Commit from commit_new(). */
bool commit_read(Reader *reader, void *target, GError **error);

void commit_write(Buffer *out, const Commit *commit);
