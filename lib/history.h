/* What a profile remembers of its past, in order to turn away commits that are stale or repeated. */
#pragma once

#include "lib/commit.h"
#include "lib/merge.h"
#include "lib/sites.h"

#define HISTORY_WRITERS 256

typedef struct {
	gint64 version;
	gint64 cleared_at_version; /* or 0 */
	Sites *cleared_sites;      /* since then */
	Buffer writers;            /* each one's highest sequence; the most recent last */
} History;

void history_init(History *history);
void history_clear(History *history);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(History, history_clear)

/* Fails with PROBLEM_CLEARED or PROBLEM_BASE_AHEAD. */
bool history_check_base(const History *history, const Commit *commit, GError **error);

bool history_has_applied(const History *history, const Commit *commit);

/* Whether a domain or origin was cleared after the commit's base, so that changes to it are skipped. */
bool history_fences(const History *history, const Commit *commit, const char *scope);

/* Each adds 1 to the version. `sites` is NULL when everything is cleared. */
void history_add_commit(History *history, const Commit *commit);
void history_add_clear(History *history, Sites *sites);

/* The cleared sites and the writers, in binary. The two versions are the caller's to keep. */
void history_pack(Buffer *out, const History *history);
bool history_unpack(History *history, Span packed);
