/* The handlers, each in a route_*.c of its own. The router has checked the caller and read the body.
 * A handler that fails has changed nothing. */
#pragma once

#include "fcgi/reply.h"

bool snapshot_get(Request *request, GError **error);
bool commit_post(Request *request, GError **error);
bool state_delete(Request *request, GError **error);
bool profiles_get(Request *request, GError **error);
bool tokens_post(Request *request, GError **error);
bool health_get(Request *request, GError **error);
bool metrics_get(Request *request, GError **error);
