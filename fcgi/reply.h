/* Building a request's reply, and sending it. */
#pragma once

#include "common/jsonc.h"
#include "fcgi/delta.h"
#include "fcgi/request.h"

void reply_header(Request *request, const char *name, const char *value);

/* Takes over the value. */
void reply_json(Request *request, json_object *value);

/* Replaces the body built so far. */
void reply_problem(Request *request, const GError *error);

/* What follows the revision in this caller's ETags, the closing quote included. */
char *reply_etag_suffix(const Request *request);

void reply_not_modified(Request *request, const Profile *profile);

/* Replies with what the caller may see of the profile. With `with_state`, all its rows must be loaded.
 * `delta` is that of a commit, or NULL. */
bool reply_snapshot(Request *request, Profile *profile, bool with_state, const Delta *delta, GError **error);

/* This also ends the FastCGI request, and its parameters with it. */
void reply_send(Request *request);
