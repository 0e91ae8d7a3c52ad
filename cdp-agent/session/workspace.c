#include "cdp-agent/session/workspace.h"

#include "cdp-agent/session/task.h"
#include "cdp-agent/sync/workdir.h"

#include <stdlib.h>
#include <sys/stat.h>

static void workspace_clear(void *data)
{
	Workspace *workspace = data;

	free(workspace->root);
	free(workspace->work_folder);
}

Workspace *workspace_ref(Workspace *workspace)
{
	return g_atomic_rc_box_acquire(workspace);
}

void workspace_unref(Workspace *workspace)
{
	g_atomic_rc_box_release_full(workspace, workspace_clear);
}

Workspace *workspace_new(const char *root, const char *work_folder, GError **error)
{
	g_autoptr(Workspace) workspace = g_atomic_rc_box_new0(Workspace);

	workspace->root = realpath(root, NULL);
	workspace->work_folder = realpath(work_folder, NULL);
	if (workspace->root && workspace->work_folder)
		return g_steal_pointer(&workspace);
	file_fail(error, "cannot open the workspace %s", root);
	return NULL;
}

static bool is_within(const char *path, const char *folder)
{
	size_t len = strlen(folder);

	return g_str_has_prefix(path, folder) && (len == 1 || !path[len] || path[len] == '/');
}

/* Another task's folder holds logins as ours does. */
static bool is_in_other_work_folder(const char *path)
{
	g_autofree char *folder =
		g_file_test(path, G_FILE_TEST_IS_DIR) ? g_strdup(path) : g_path_get_dirname(path);
	g_autofree char *lock = g_build_filename(folder, WORKDIR_LOCK_FILE, NULL);

	return g_file_test(lock, G_FILE_TEST_EXISTS);
}

/* A hard link has no target to resolve. */
static bool is_work_file(const Workspace *workspace, const char *path)
{
	struct stat wanted, status;
	g_autoptr(GDir) folder = stat(path, &wanted) == 0 && wanted.st_nlink > 1
	                                 ? g_dir_open(workspace->work_folder, 0, NULL)
	                                 : NULL;

	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		g_autofree char *file = g_build_filename(workspace->work_folder, name, NULL);

		if (lstat(file, &status) == 0 && status.st_dev == wanted.st_dev &&
		    status.st_ino == wanted.st_ino)
			return true;
	}
	return false;
}

char *workspace_resolve(const Workspace *workspace, const char *path, GError **error)
{
	g_autofree char *absolute =
		g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(workspace->root, path, NULL);
	g_autofree char *real = realpath(absolute, NULL), *written = g_canonicalize_filename(absolute, NULL);

	/* Whether something exists outside is none of the model's business. */
	if (!is_within(real ? real : written, workspace->root))
		task_fail(error, "%s is outside the workspace, %s.", path, workspace->root);
	else if (!real)
		task_fail(error, "There is no %s in the workspace, %s.", path, workspace->root);
	else if (is_within(real, workspace->work_folder) || is_in_other_work_folder(real) ||
	         is_work_file(workspace, real))
		task_fail(error,
		          "%s is in the work folder, which holds logins and is no part of the workspace.",
		          path);
	else
		return g_steal_pointer(&real);
	return NULL;
}

bool workspace_check_url(const Workspace *workspace, const char *url, GError **error)
{
	g_autofree char *bare = g_strndup(url, strcspn(url, "?#")), *host = NULL;
	g_autofree char *path = strchr(bare, '\\') ? NULL : g_filename_from_uri(bare, &host, NULL);

	if (!path || (host && !g_str_equal(host, "localhost")))
		return task_fail(error, "A file: address must be file:///, and a path in the workspace.");

	/* The browser drops each ".." with the name before it, and only then follows links. */
	g_autofree char *loaded = g_canonicalize_filename(path, NULL),
			*real = workspace_resolve(workspace, loaded, error);

	return real != NULL;
}

char *workspace_folder(const Workspace *workspace, const char *name, GError **error)
{
	g_autofree char *path = g_build_filename(workspace->root, name, NULL);

	mkdir(path, 0700);
	return workspace_resolve(workspace, name, error);
}
