/* A work folder. A task may have written anything in it, so no link there is followed, and only plain files
 * of a bounded size are read. */
#pragma once

#include "common/file.h"

#define WORKDIR_DEFAULT ".poco/auth-state"
#define WORKDIR_LOCK_FILE "work.lock"

typedef struct {
	Fd fd;
	char *path; /* absolute */
	Fd lock, residence;
} Workdir;

/* A folder that is not there is made, with `create`, and is otherwise G_FILE_ERROR_NOENT. */
Workdir *workdir_open(const char *path, bool create, GError **error);
void workdir_free(Workdir *dir);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workdir, workdir_free)

/* Gives the folder to a user. Files that are written later are that user's too. */
bool workdir_give(Workdir *dir, uid_t user, gid_t group, GError **error);

/* Takes the right to change the files, until the Workdir is freed. It waits for another command, but not
 * for a resident agent: that is G_FILE_ERROR_AGAIN. */
bool workdir_lock(Workdir *dir, GError **error);

/* The same, and becomes the folder's resident agent. */
bool workdir_reside(Workdir *dir, GError **error);

bool workdir_has(const Workdir *dir, const char *name);

/* Appends a file, and gives the time of its last change. */
bool workdir_read(const Workdir *dir, const char *name, Buffer *out, gint64 *changed_ms, GError **error);

/* Replaces a file, all or nothing, and durably. */
bool workdir_write(const Workdir *dir, const char *name, Span bytes, GError **error);

/* Succeeds if the file is not there. */
bool workdir_remove(const Workdir *dir, const char *name, GError **error);
