/* Who is calling, and whether they may. */
#pragma once

#include "fcgi/request.h"

typedef enum {
	NEEDS_INTERNAL,
	NEEDS_WRITE,
	NEEDS_READ,
	NEEDS_NOTHING
} Need;

/* Fills in the request's caller, unless the need is NEEDS_NOTHING. */
bool access_check(Request *request, Need need, GError **error);
