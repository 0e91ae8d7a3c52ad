/* Merging a commit's changes into a profile. Each row that they touch is rewritten in one pass. */
#pragma once

#include "fcgi/delta.h"
#include "fcgi/forecast.h"
#include "fcgi/profile.h"

typedef struct Patch Patch;

/* Skips the changes that are outside `allowed` (NULL for all) or fenced by a clear, and asks the profile for
 * the rows of the others. The caller then loads those. */
Patch *patch_new(Profile *profile, const Delta *delta, Sites *allowed, gint64 now_ms);
void patch_free(Patch *patch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Patch, patch_free)

/* Asks for the rows that patch_weigh() needs too: a host's size is that of its entries of every kind. */
void patch_prepare_weighing(Patch *patch);

/* Finds what the profile would take up, and changes no row. The size of the profile is a close lower bound.
 * The largest host is the largest of those that would grow, and its size is exact. */
bool patch_weigh(Patch *patch, Forecast *forecast, GError **error);

/* Changes the rows, or sets why a change is skipped. */
bool patch_apply(Patch *patch, GError **error);
