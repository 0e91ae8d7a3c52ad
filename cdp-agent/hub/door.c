#include "cdp-agent/hub/door.h"

#include "cdp-agent/cdp/io.h"
#include "common/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#define SOCKET_FILE "agent.sock"
#define LINE_MAX_BYTES ((size_t)64 * 1024 * 1024)
#define CHUNK_BYTES 65536

struct Door {
	const Workdir *dir;
	DoorFunc serve;
	void *data;
	Fd listener;
	GSource *source;

	GMutex lock;
	GCond left;
	GPtrArray *guests;
};

typedef struct {
	Door *door;
	Line line;
} Guest;

void line_clear(Line *line)
{
	if (line->fd >= 0)
		close(line->fd);
	buffer_clear(&line->input);
	*line = LINE_NONE;
}

static bool read_more(Line *line, Deadline deadline)
{
	size_t before = line->input.len;

	if (TEMP_FAILURE_RETRY(poll(&(struct pollfd){ .fd = line->fd, .events = POLLIN }, 1,
	                            deadline_left_ms(deadline))) <= 0)
		return false;

	ssize_t got =
		TEMP_FAILURE_RETRY(read(line->fd, buffer_extend(&line->input, CHUNK_BYTES), CHUNK_BYTES));

	buffer_truncate(&line->input, before + (size_t)MAX(got, 0));
	line->ended = got == 0 || (got < 0 && errno != EAGAIN);
	return got > 0;
}

static void drop_taken(Line *line)
{
	Buffer *input = &line->input;

	memmove(input->data, input->data + line->taken, input->len - line->taken);
	buffer_truncate(input, input->len - line->taken);
	if (!input->len && input->capacity > (size_t)CHUNK_BYTES * 4)
		buffer_clear(input);
	line->taken = line->searched = 0;
	line->overlong = false;
}

Span line_read(Line *line, Deadline deadline)
{
	Buffer *input = &line->input;
	size_t max_bytes = line->max_bytes ? line->max_bytes : LINE_MAX_BYTES;

	if (line->taken)
		drop_taken(line);
	do {
		const char *end = input->len > line->searched ? memchr(input->data + line->searched, '\n',
		                                                       input->len - line->searched)
		                                              : NULL;

		line->overlong |= (end ? (size_t)(end - input->data) : input->len) > max_bytes;
		if (end) {
			line->taken = (size_t)(end - input->data) + 1;
			return span_between(input->data, line->overlong ? input->data : end);
		}
		if (line->overlong)
			buffer_truncate(input, 0);
		line->searched = input->len;
	} while (read_more(line, deadline));
	return SPAN_NONE;
}

bool line_write(Line *line, Span text)
{
	g_auto(Buffer) whole = { 0 };

	/* In one piece, so that the reader wakes once. */
	buffer_add(&whole, text);
	buffer_add_char(&whole, '\n');
	return file_write_fd(line->fd, SOCKET_FILE, buffer_span(&whole), NULL);
}

/* A socket's address holds 107 bytes, which a work folder's path may not fit in. */
static struct sockaddr_un address_through(int fd, const char *rest)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d%s", fd, rest);
	return address;
}

static bool peer_is(int fd, uid_t other)
{
	struct ucred peer;

	return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer }) == 0 &&
	       (peer.uid == geteuid() || peer.uid == other);
}

static void *serve_guest(void *data)
{
	g_autofree Guest *guest = data;
	Door *door = guest->door;

	if (peer_is(guest->line.fd, 0))
		door->serve(&guest->line, door->data);

	LOCKED(&door->lock);

	line_clear(&guest->line);
	g_ptr_array_remove_fast(door->guests, guest);
	g_cond_signal(&door->left);
	return NULL;
}

static gboolean admit(int listener, GIOCondition condition, void *data)
{
	Door *door = data;
	Guest guest = { door, { .fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC) } };
	LOCKED(&door->lock);

	if (guest.line.fd >= 0) {
		g_ptr_array_add(door->guests, g_memdup2(&guest, sizeof guest));
		g_thread_unref(
			g_thread_new("guest", serve_guest, door->guests->pdata[door->guests->len - 1]));
	}
	return G_SOURCE_CONTINUE;
}

Door *door_open(const Workdir *dir, DoorFunc serve, void *data, GError **error)
{
	struct sockaddr_un address = address_through(dir->fd, "/" SOCKET_FILE);
	g_auto(Fd) listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	unlinkat(dir->fd, SOCKET_FILE, 0);
	if (listener < 0 || fchmod(listener, 0600) != 0 ||
	    bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
	    listen(listener, SOMAXCONN) != 0) {
		file_fail(error, "cannot listen on %s/" SOCKET_FILE, dir->path);
		return NULL;
	}

	Door *door = g_new(Door, 1);

	*door = (Door){ .dir = dir,
		        .serve = serve,
		        .data = data,
		        .listener = g_steal_fd(&listener),
		        .guests = g_ptr_array_new() };
	door->source =
		io_attach(g_unix_fd_source_new(door->listener, G_IO_IN), G_SOURCE_FUNC(admit), door, NULL);
	return door;
}

static gboolean stop_listening(void *data)
{
	Door *door = data;

	io_detach(door->source);
	unlinkat(door->dir->fd, SOCKET_FILE, 0);
	close(door->listener);
	return G_SOURCE_REMOVE;
}

void door_close(Door *door)
{
	io_run(stop_listening, door);
	g_mutex_lock(&door->lock);
	for (guint i = 0; i < door->guests->len; i++)
		shutdown(((Guest *)door->guests->pdata[i])->line.fd, SHUT_RD);
	while (door->guests->len)
		g_cond_wait(&door->left, &door->lock);
	g_mutex_unlock(&door->lock);
	g_ptr_array_unref(door->guests);
	g_free(door);
}

bool door_knock(const Workdir *dir, Line *line)
{
	g_auto(Fd) file = openat(dir->fd, SOCKET_FILE, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct sockaddr_un address = address_through(file, "");
	struct stat status, folder;

	line_clear(line);
	if (file < 0 || fstat(file, &status) != 0 || !S_ISSOCK(status.st_mode) ||
	    fstat(dir->fd, &folder) != 0)
		return false;
	line->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (line->fd < 0 || connect(line->fd, (struct sockaddr *)&address, sizeof address) != 0 ||
	    !peer_is(line->fd, folder.st_uid))
		line_clear(line);
	return line->fd >= 0;
}
