/* What was not carried, and why. A list of notes is a State whose entries are named as people name them,
 * and whose values are the reasons. It never holds a cookie's or a key's value. */
#pragma once

#include "common/jsonc.h"
#include "lib/key.h"

/* The agent's own reasons. The service's are in merge.h. */
#define NOTE_REFUSED "refused"
#define NOTE_LEFTOVER "leftover"
#define NOTE_EVICTED "evicted"
#define NOTE_NOT_UTF8 "not_utf8"
#define NOTE_UNREADABLE "unreadable" /* of a whole origin */
#define NOTE_TOO_LARGE "too_large"
#define NOTE_NOT_EXTRACTABLE "not_extractable" /* of some of a database's records */
#define NOTE_ECHO "echo"

/* A list stops growing at a thousand notes. */
void notes_add(State *notes, const Entry *key, const char *reason);
void notes_add_all(State *notes, const State *more);
void notes_withdraw_unreadable(State *notes, Scope origin);

/* An array of {kind, scope, name, reason}. The ReadFunc's target is a `State *`. */
json_object *notes_to_json(const State *notes);
bool notes_read(Reader *reader, void *target, GError **error);

/* Says on standard error what the notes mean. */
void notes_say(const State *notes);
