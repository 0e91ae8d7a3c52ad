/* The one folder that tools may read and write. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
	char *root, *work_folder; /* with links resolved */
} Workspace;

Workspace *workspace_new(const char *root, const char *work_folder, GError **error);
Workspace *workspace_ref(Workspace *workspace);
void workspace_unref(Workspace *workspace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workspace, workspace_unref)

/* The real path of something that exists, if it is inside the workspace and outside any work folder.
 * A relative path starts at the root. */
char *workspace_resolve(const Workspace *workspace, const char *path, GError **error);

/* The same for a file: address. */
bool workspace_check_url(const Workspace *workspace, const char *url, GError **error);

/* The same for a folder at the root, which is made if it is not there. */
char *workspace_folder(const Workspace *workspace, const char *name, GError **error);
