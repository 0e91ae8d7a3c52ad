/* Who is calling, and whether they may. */
#pragma once

#include "fcgi/request.h"

typedef enum {
	NEEDS_INTERNAL,
	NEEDS_OPERATOR, /* the internal token, for no user */
	NEEDS_WRITE,
	NEEDS_READ,
	NEEDS_NOTHING
} Need;

/* Fills in the request's caller, where the need is for a user. */
bool access_check(Request *request, Need need, GError **error);
