#include "cdp-agent/sync/workdir.h"

#include "common/clock.h"
#include "lib/problem.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

/* A profile at the service's limit, with its base and what the browser showed. */
#define FILE_MAX_BYTES ((size_t)256 * 1024 * 1024)

/* Neither lock file is ever removed: a lock on a file that is gone keeps no one out. */
#define RESIDENCE_FILE "resident.lock"

#define IGNORE_FILE ".gitignore"
#define PARTIAL_FILE "partial.tmp"

#define LOCK_WAIT_MS 120000
#define GLANCE_MS 200
#define POLL_US 5000

/* A link on the way, such as /var/run, is followed if the administrator or we ourselves made it. */
static Fd enter(int parent, const char *name, bool last, bool create)
{
	struct stat status;

	if (create && mkdirat(parent, name, last ? 0700 : 0755) != 0 && errno != EEXIST)
		return -1;
	if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
		return -1;

	bool follow = S_ISLNK(status.st_mode) && !last && (status.st_uid == 0 || status.st_uid == geteuid());

	if (S_ISLNK(status.st_mode) && !follow) {
		errno = ELOOP;
		return -1;
	}
	return openat(parent, name,
	              (last ? O_RDONLY : O_PATH) | O_DIRECTORY | O_CLOEXEC | (follow ? 0 : O_NOFOLLOW));
}

static Fd walk(const char *path, bool create, GError **error)
{
	g_auto(GStrv) names = g_strsplit(path + 1, "/", -1);
	Fd fd = open("/", O_PATH | O_CLOEXEC);

	for (char **name = names; *name && fd >= 0; name++) {
		g_auto(Fd) parent = fd;

		fd = enter(parent, *name, !name[1], create);
		if (fd < 0 && errno == ELOOP)
			problem_set(error, PROBLEM_FORBIDDEN,
			            "'%s' in the work folder's path %s is a link, which is not followed",
			            *name, path);
		else if (fd < 0)
			file_fail(error, "cannot open the work folder %s", path);
	}
	return fd;
}

/* Opens or makes a plain file. One that is made belongs to the folder's owner. */
static Fd open_file(const Workdir *dir, const char *name, int flags, struct stat *status, GError **error)
{
	g_auto(Fd) fd = openat(dir->fd, name, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
	struct stat folder;

	if (fd < 0 ? errno == ELOOP || errno == ENXIO
	           : fstat(fd, status) != 0 || !S_ISREG(status->st_mode) || status->st_nlink > 1) {
		problem_set(error, PROBLEM_FORBIDDEN,
		            "%s/%s is a link or no plain file, and is not used; remove it", dir->path, name);
		return -1;
	}
	if (fd < 0 || fstat(dir->fd, &folder) != 0 ||
	    ((flags & O_CREAT) && status->st_uid != folder.st_uid &&
	     fchown(fd, folder.st_uid, folder.st_gid) != 0)) {
		file_fail(error, "cannot open %s/%s", dir->path, name);
		return -1;
	}
	return g_steal_fd(&fd);
}

/* The folder is closed to others and hidden from git, which would be rude to one that has other uses. */
static bool make_private(const Workdir *dir, GError **error)
{
	struct stat status;

	if (fstat(dir->fd, &status) == 0 && ((status.st_mode & S_ISVTX) || workdir_has(dir, ".git")))
		return problem_set(error, PROBLEM_FORBIDDEN,
		                   "%s is a shared folder or a repository; give --dir a folder of its own",
		                   dir->path);
	if (fchmod(dir->fd, 0700) != 0)
		return file_fail(error, "cannot make %s private", dir->path);
	return true;
}

Workdir *workdir_open(const char *path, bool create, GError **error)
{
	g_autoptr(Workdir) dir = g_new(Workdir, 1);

	*dir = (Workdir){ -1, g_canonicalize_filename(path, NULL), -1, -1 };
	if (!dir->path[1]) {
		problem_set(error, PROBLEM_FORBIDDEN,
		            "the work folder cannot be /; give --dir a folder of its own");
		return NULL;
	}
	dir->fd = walk(dir->path, create, error);
	return dir->fd >= 0 ? g_steal_pointer(&dir) : NULL;
}

void workdir_free(Workdir *dir)
{
	Fd fds[] = { dir->lock, dir->residence, dir->fd };

	for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
	g_free(dir->path);
	g_free(dir);
}

bool workdir_give(Workdir *dir, uid_t user, gid_t group, GError **error)
{
	if (fchown(dir->fd, user, group) != 0 || fchown(dir->lock, user, group) != 0 ||
	    fchown(dir->residence, user, group) != 0)
		return file_fail(error, "cannot give %s to %u:%u", dir->path, user, group);
	return workdir_write(dir, IGNORE_FILE, span_of("*\n"), error);
}

static bool open_locks(Workdir *dir, GError **error)
{
	struct stat status;

	if (dir->lock >= 0)
		return true;
	if (!make_private(dir, error))
		return false;
	dir->residence = open_file(dir, RESIDENCE_FILE, O_RDWR | O_CREAT, &status, error);
	if (dir->residence >= 0)
		dir->lock = open_file(dir, WORKDIR_LOCK_FILE, O_RDWR | O_CREAT, &status, error);
	return dir->lock >= 0;
}

static bool refuse_resident(const Workdir *dir, GError **error)
{
	g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_AGAIN,
	            "'cdp-agent run' or 'mcp' is already running in %s; stop it first, or use another --dir",
	            dir->path);
	return false;
}

static bool take_lock(Workdir *dir, bool residing, GError **error)
{
	for (Deadline deadline = deadline_in(LOCK_WAIT_MS); flock(dir->lock, LOCK_EX | LOCK_NB) != 0;
	     g_usleep(POLL_US)) {
		if (errno != EWOULDBLOCK)
			return file_fail(error, "cannot lock %s", dir->path);
		if (!residing &&
		    (flock(dir->residence, LOCK_SH | LOCK_NB) != 0 || flock(dir->residence, LOCK_UN) != 0))
			return refuse_resident(dir, error);
		if (deadline_passed(deadline))
			return problem_set(error, PROBLEM_INTERNAL,
			                   "another cdp-agent has kept %s locked for %d s; stop it",
			                   dir->path, LOCK_WAIT_MS / 1000);
	}
	return workdir_has(dir, IGNORE_FILE) || workdir_write(dir, IGNORE_FILE, span_of("*\n"), error);
}

bool workdir_lock(Workdir *dir, GError **error)
{
	return open_locks(dir, error) && take_lock(dir, false, error);
}

bool workdir_reside(Workdir *dir, GError **error)
{
	if (!open_locks(dir, error))
		return false;

	/* Other commands take the lock for an instant, to see whether it is free. */
	for (Deadline deadline = deadline_in(GLANCE_MS); flock(dir->residence, LOCK_EX | LOCK_NB) != 0;
	     g_usleep(POLL_US))
		if (deadline_passed(deadline))
			return refuse_resident(dir, error);
	return take_lock(dir, true, error);
}

bool workdir_has(const Workdir *dir, const char *name)
{
	return fstatat(dir->fd, name, &(struct stat){ 0 }, AT_SYMLINK_NOFOLLOW) == 0;
}

bool workdir_read(const Workdir *dir, const char *name, Buffer *out, gint64 *changed_ms, GError **error)
{
	struct stat status;
	g_auto(Fd) fd = open_file(dir, name, O_RDONLY, &status, error);
	g_autofree char *path = g_build_filename(dir->path, name, NULL);

	if (fd < 0)
		return false;
	*changed_ms = status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1000000;
	return file_read_fd(fd, path, FILE_MAX_BYTES, out, error);
}

static bool unlink_file(const Workdir *dir, const char *name, GError **error)
{
	return unlinkat(dir->fd, name, 0) == 0 || errno == ENOENT ||
	       file_fail(error, "cannot remove %s/%s", dir->path, name);
}

/* GLib's own way takes a path, in which the task could swap a folder for a link. */
bool workdir_write(const Workdir *dir, const char *name, Span bytes, GError **error)
{
	struct stat status;
	g_autofree char *path = g_build_filename(dir->path, name, NULL);
	g_auto(Fd) fd = unlink_file(dir, PARTIAL_FILE, error)
	                        ? open_file(dir, PARTIAL_FILE, O_WRONLY | O_CREAT | O_EXCL, &status, error)
	                        : -1;

	if (fd < 0)
		return false;
	if (file_write_fd(fd, path, bytes, error) &&
	    ((fdatasync(fd) == 0 && renameat(dir->fd, PARTIAL_FILE, dir->fd, name) == 0 &&
	      fsync(dir->fd) == 0) ||
	     file_fail(error, "cannot write %s", path)))
		return true;
	unlink_file(dir, PARTIAL_FILE, NULL);
	return false;
}

bool workdir_remove(const Workdir *dir, const char *name, GError **error)
{
	if (!workdir_has(dir, name))
		return unlink_file(dir, PARTIAL_FILE, error);
	return unlink_file(dir, PARTIAL_FILE, error) && unlink_file(dir, name, error) &&
	       (fsync(dir->fd) == 0 || file_fail(error, "cannot remove %s/%s", dir->path, name));
}
