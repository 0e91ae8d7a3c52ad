/* `authstated serve`: keeps the socket, and keeps the workers alive. */
#pragma once

#include "fcgi/settings.h"

/* Returns in the supervisor and in each worker alike, once that process has no more to do. */
bool supervisor_serve(const Settings *settings, GError **error);
