/* Changes to a client's files. A manifest has the hash of each entry that was written, and only an entry that
 * still matches it is replaced. Nothing is written until every file has been read and understood. */
#pragma once

#include "cdp-agent/cli/install_syntax.h"

typedef enum {
	OUTCOME_ADDED,
	OUTCOME_UPDATED,
	OUTCOME_UNCHANGED,
	OUTCOME_EDITED, /* left alone: it was ours, and the user has changed it */
	OUTCOME_FOREIGN /* left alone: it never was ours */
} Outcome;

typedef struct Plan Plan;

/* `folder` is where the manifest and the audit log are kept. */
Plan *plan_new(const char *folder);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* Plans to put an entry into a file. With no syntax the entry is the whole file. `label` names it in the
 * manifest and the audit log. */
bool plan_put(Plan *plan, const char *label, const char *path, Syntax syntax, const Piece *entry,
              Outcome *outcome, GError **error);

/* Replaces each file that has changed in one step. A link stays a link, and a file keeps its mode and owner.
 */
bool plan_carry_out(Plan *plan, GError **error);
