#include "cdp-agent/cdp/pipe.h"

#include "cdp-agent/cdp/io.h"
#include "common/file.h"
#include "common/lock.h"

#include <errno.h>
#include <glib-unix.h>

#define CHUNK_BYTES 65536

struct Pipe {
	PipeFunc on_message;
	void *data;
	Fd from_browser;
	GSource *reading;
	GByteArray *partial;

	GMutex lock;
	Fd to_browser;
};

static gboolean receive(int fd, GIOCondition condition, void *data)
{
	Pipe *pipe = data;
	guint8 chunk[CHUNK_BYTES];
	ssize_t got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk));

	if (got <= 0) {
		pipe->on_message(NULL, pipe->data);
		return G_SOURCE_REMOVE;
	}
	for (const guint8 *at = chunk, *limit = chunk + got; at < limit;) {
		const guint8 *end = memchr(at, '\0', (size_t)(limit - at));

		g_byte_array_append(pipe->partial, at, (guint)((end ? end : limit) - at));
		if (!end)
			break;

		g_autoptr(GBytes) message = g_byte_array_free_to_bytes(pipe->partial);

		pipe->partial = g_byte_array_new();
		pipe->on_message(message, pipe->data);
		at = end + 1;
	}
	return G_SOURCE_CONTINUE;
}

Pipe *pipe_new(int from_browser, int to_browser, PipeFunc on_message, void *data)
{
	Pipe *pipe = g_new(Pipe, 1);

	*pipe = (Pipe){ .on_message = on_message,
		        .data = data,
		        .from_browser = from_browser,
		        .partial = g_byte_array_new(),
		        .to_browser = to_browser };
	pipe->reading = io_attach(g_unix_fd_source_new(from_browser, G_IO_IN | G_IO_HUP),
	                          G_SOURCE_FUNC(receive), pipe, NULL);
	return pipe;
}

/* The browser reads on a thread that does nothing else, so this does not wait for long. */
void pipe_send(Pipe *pipe, Span text)
{
	LOCKED(&pipe->lock);

	if (pipe->to_browser >= 0)
		file_write_fd(pipe->to_browser, "the browser", (Span){ text.data, text.len + 1 }, NULL);
}

void pipe_close(Pipe *pipe)
{
	io_detach(pipe->reading);
	close(pipe->from_browser);

	LOCKED(&pipe->lock);

	close(g_steal_fd(&pipe->to_browser));
}

void pipe_free(Pipe *pipe)
{
	g_byte_array_unref(pipe->partial);
	g_free(pipe);
}
