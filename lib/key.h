/* An entry's key in JSON: {name, domain, path, partitionKey} for a cookie, {origin, key} for storage. */
#pragma once

#include "lib/shape.h"
#include "lib/state.h"

/* A key that has been read, with the memory behind it. Zero it first; one can be read into many times. */
typedef struct {
	Entry entry;
	char *scope;
	Buffer name;
} Key;

void key_clear(Key *key);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Key, key_clear)

typedef enum {
	KEY_ALONE,    /* a tombstone; other members are ignored */
	KEY_AND_AGE,  /* the same with `ms`, which goes to the entry */
	KEY_OF_COOKIE /* a whole cookie, whose text becomes the entry's value */
} KeyForm;

bool key_read(Reader *reader, Kind kind, KeyForm form, Key *key, GError **error);

/* Sets the key's scope from a JSON string that holds a domain or an origin. */
bool key_set_scope(Key *key, Kind kind, Span string, GError **error);

/* Appends the key's members, with no braces around them. */
void key_write(Buffer *out, const Entry *key);

/* What a person calls the entry: a storage key, or a cookie's name. */
Span key_label(const Entry *key);

/* The part of a cookie's key that names its partition. Empty if it has none. */
Span key_partition(const Entry *key);
