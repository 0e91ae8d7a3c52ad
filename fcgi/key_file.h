/* The file of master keys, one on each line. The first seals, and all of them open.
 * A line that starts with "next " holds the key that is to seal after the next rotation. */
#pragma once

#include "fcgi/keyring.h"

#include <sys/stat.h>

typedef struct {
	char *path;
	Keyring *keyring;
	SealKey *next;     /* one of the keyring's, or NULL */
	struct stat stamp; /* of the file, when it was last looked at */
} KeyFile;

/* Never overwrites a file. */
bool key_file_create(const char *path, GError **error);

/* Refuses a file that anyone but its owner can use. */
KeyFile *key_file_load(const char *path, GError **error);
void key_file_free(KeyFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KeyFile, key_file_free)

/* Loads the file again if it has changed, which ends the old keyring. On failure the keys stay as they
 * were, and the same failure is not reported twice. */
bool key_file_refresh(KeyFile *file, GError **error);

/* Each of these replaces the file in one step, keeping its owner. They fail if it changed since it was
 * loaded. */
bool key_file_add_next(KeyFile *file, GError **error);
bool key_file_promote_next(KeyFile *file, GError **error);

/* Keeps only the key that seals, and the next one. */
bool key_file_drop_old(KeyFile *file, GError **error);
