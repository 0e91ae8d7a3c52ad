/* The scripts that are compiled into the agent, and calling one in a page. */
#pragma once

#include "cdp-agent/cdp/cdp.h"

/* By its file's name. */
const char *script_text(const char *name);

/* Evaluates a script whose value is an object. Returns that object's id. */
char *script_load(Cdp *cdp, const char *session, const char *name, GError **error);

/* Calls a script that is one function, with that object as `this` and one string as its argument.
 * Appends the string that it returns or resolves to. */
bool script_call(Cdp *cdp, const char *session, const char *object, const char *name, Span argument,
                 Buffer *result, GError **error);
