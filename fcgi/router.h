/* The table of routes. */
#pragma once

#include "fcgi/request.h"

/* Checks the caller, runs the handler and sends the reply, whatever goes wrong. */
void router_answer(Request *request);
