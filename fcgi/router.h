/* The table of routes. */
#pragma once

#include "fcgi/request.h"

/* Checks the caller, runs the handler and sends the reply, whatever goes wrong. */
void router_answer(Request *request);

/* What the log and the metrics call the route of this number, or NULL if there is none. */
const char *router_name(size_t number);
