/* The unix socket that nginx connects to. */
#pragma once

#include "common/file.h"

/* Only the owner, and `group` if it is not NULL, can connect. Replaces a socket that no one listens on.
 * Returns -1 on failure. */
int listener_open(const char *path, const char *group, GError **error);
