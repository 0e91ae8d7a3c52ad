#include "fcgi/listener.h"

#include "lib/problem.h"

#include <errno.h>
#include <grp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#define BACKLOG 4096

static bool make_way(const struct sockaddr_un *address, GError **error)
{
	g_auto(Fd) probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
	const char *path = address->sun_path;
	struct stat status;

	if (lstat(path, &status) != 0)
		return true;
	if (!S_ISSOCK(status.st_mode))
		return problem_set(error, PROBLEM_INTERNAL, "%s exists and is not a socket", path);
	if (connect(probe, (const struct sockaddr *)address, sizeof *address) == 0 || errno != ECONNREFUSED)
		return problem_set(error, PROBLEM_INTERNAL, "another program is listening on %s", path);
	return unlink(path) == 0 || file_fail(error, "cannot remove the old socket %s", path);
}

static bool share_with(const char *path, const char *name, GError **error)
{
	const struct group *group = getgrnam(name);
	guint64 id = group ? group->gr_gid : 0;

	if (!group && !g_ascii_string_to_unsigned(name, 10, 0, G_MAXINT32, &id, NULL))
		return problem_set(error, PROBLEM_INTERNAL, "there is no group called %s", name);
	return (chown(path, (uid_t)-1, (gid_t)id) == 0 && chmod(path, 0660) == 0) ||
	       file_fail(error, "cannot give %s to the group %s", path, name);
}

static bool listen_on(int fd, const char *path, const char *group, GError **error)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct timeval idle = { .tv_sec = 1 };

	if (g_strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path)
		return problem_set(error, PROBLEM_INTERNAL,
		                   "the socket's path is over the limit of %zu bytes",
		                   sizeof address.sun_path - 1);
	if (!make_way(&address, error))
		return false;
	umask(0177);
	if (bind(fd, (const struct sockaddr *)&address, sizeof address) != 0 || listen(fd, BACKLOG) != 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &idle, sizeof idle) != 0)
		return file_fail(error, "cannot listen on %s", path);
	return !group || share_with(path, group, error);
}

int listener_open(const char *path, const char *group, GError **error)
{
	g_auto(Fd) fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	return listen_on(fd, path, group, error) ? g_steal_fd(&fd) : -1;
}
