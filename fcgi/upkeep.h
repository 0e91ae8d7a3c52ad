/* The operator's commands that go through every profile, each in an upkeep_*.c of its own. They take
 * Settings. */
#pragma once

#include "fcgi/sweep.h"

bool upkeep_rotate_key(void *data, GError **error);
bool upkeep_prune(void *data, GError **error);
bool upkeep_check(void *data, GError **error);
