#include "cdp-agent/guard/sluice.h"

#include "cdp-agent/guard/allowlist.h"
#include "lib/buffer.h"
#include "lib/host.h"

#include <gio/gio.h>
#include <sys/socket.h>

/* Chromium's longest address, and room to spare. */
#define LINE_MAX_BYTES ((size_t)3 * 1024 * 1024)
#define CHUNK_BYTES 16384
#define HTTP_PORT 80
#define RETRY_US 10000

#define UNREACHABLE                                                                                          \
	"HTTP/1.1 502 Bad Gateway\r\nProxy-Status: " SLUICE_UNREACHABLE "\r\nContent-Length: 0\r\n\r\n"

struct Sluice {
	GStrv hosts;
	char *egress;
	GSocketListener *listener;
	GCancellable *closing;
	GThread *acceptor;
	GThreadPool *passers;
	int port;
};

static bool send_bytes(const Sluice *sluice, GIOStream *stream, Span bytes)
{
	return g_output_stream_write_all(g_io_stream_get_output_stream(stream), bytes.data, bytes.len, NULL,
	                                 sluice->closing, NULL);
}

/* Returns the length of the first line with its end, or 0. More may have been read. */
static size_t read_request_line(const Sluice *sluice, GIOStream *browser, Buffer *input)
{
	while (input->len < LINE_MAX_BYTES) {
		size_t had = input->len;
		gssize got = g_input_stream_read(g_io_stream_get_input_stream(browser),
		                                 buffer_extend(input, CHUNK_BYTES), CHUNK_BYTES,
		                                 sluice->closing, NULL);

		if (got <= 0)
			break;
		buffer_truncate(input, had + (size_t)got);

		const char *end = memchr(input->data + had, '\n', (size_t)got);

		if (end)
			return (size_t)(end + 1 - input->data);
	}
	return 0;
}

static bool is_allowed(const Sluice *sluice, Span line, bool *is_tunnel)
{
	g_autofree char *text = g_strndup(line.data, line.len);
	g_auto(GStrv) words = g_strsplit(text, " ", 3);

	if (g_strv_length(words) != 3)
		return false;
	*is_tunnel = g_str_equal(words[0], "CONNECT");

	g_autofree char *url = g_strconcat(*is_tunnel ? "https://" : "", words[1], NULL),
			*origin = host_origin_of_url(url);

	return origin && allowlist_has(sluice->hosts, host_of(origin));
}

static void on_spliced(GObject *unused, GAsyncResult *result, void *loop)
{
	g_main_loop_quit(loop);
}

static void splice_streams(const Sluice *sluice, GIOStream *browser, GIOStream *egress)
{
	g_autoptr(GMainContext) context = g_main_context_new();
	g_autoptr(GMainLoop) loop = g_main_loop_new(context, FALSE);

	g_main_context_push_thread_default(context);
	g_io_stream_splice_async(browser, egress, G_IO_STREAM_SPLICE_NONE, G_PRIORITY_DEFAULT,
	                         sluice->closing, on_spliced, loop);
	g_main_loop_run(loop);
	g_main_context_pop_thread_default(context);
}

static void pass(void *connection, void *data)
{
	const Sluice *sluice = data;
	g_autoptr(GIOStream) browser = connection;
	g_auto(Buffer) input = { 0 }, output = { 0 };
	size_t line_len = read_request_line(sluice, browser, &input);
	Span rest = buffer_span(&input), line = span_take(&rest, line_len);
	bool is_tunnel = false;

	if (!is_allowed(sluice, line, &is_tunnel))
		return;

	g_autoptr(GSocketClient) dialer = g_object_new(G_TYPE_SOCKET_CLIENT, "enable-proxy", FALSE, NULL);
	g_autoptr(GIOStream) egress = G_IO_STREAM(
		g_socket_client_connect_to_uri(dialer, sluice->egress, HTTP_PORT, sluice->closing, NULL));

	/* Only a connection's first request is checked, so it must be the last. */
	buffer_add(&output, line);
	buffer_add_text(&output, is_tunnel ? "" : "Connection: close\r\n");
	buffer_add(&output, rest);
	if (egress && send_bytes(sluice, egress, buffer_span(&output)))
		splice_streams(sluice, browser, egress);
	else
		send_bytes(sluice, browser, span_of(UNREACHABLE));
}

static void *accept_all(void *data)
{
	const Sluice *sluice = data;

	while (!g_cancellable_is_cancelled(sluice->closing)) {
		GSocketConnection *connection =
			g_socket_listener_accept(sluice->listener, NULL, sluice->closing, NULL);

		if (connection)
			g_thread_pool_push(sluice->passers, connection, NULL);
		else
			g_usleep(RETRY_US);
	}
	return NULL;
}

Sluice *sluice_open(GStrv hosts, const char *egress, GError **error)
{
	g_autoptr(GSocketListener) listener = g_socket_listener_new();
	g_autoptr(GSocketAddress) wanted = g_inet_socket_address_new_from_string("127.0.0.1", 0),
				  bound = NULL;

	g_socket_listener_set_backlog(listener, SOMAXCONN);
	if (!g_socket_listener_add_address(listener, wanted, G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_TCP,
	                                   NULL, &bound, error))
		return NULL;

	Sluice *sluice = g_new(Sluice, 1);

	*sluice = (Sluice){ .hosts = g_strdupv(hosts),
		            .egress = g_strdup(egress),
		            .listener = g_steal_pointer(&listener),
		            .closing = g_cancellable_new(),
		            .passers = g_thread_pool_new(pass, sluice, -1, FALSE, NULL),
		            .port = g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound)) };
	sluice->acceptor = g_thread_new("sluice", accept_all, sluice);
	return sluice;
}

void sluice_close(Sluice *sluice)
{
	g_cancellable_cancel(sluice->closing);
	g_thread_join(sluice->acceptor);
	g_thread_pool_free(sluice->passers, FALSE, TRUE);
	g_object_unref(sluice->listener);
	g_object_unref(sluice->closing);
	g_strfreev(sluice->hosts);
	g_free(sluice->egress);
	g_free(sluice);
}

int sluice_port(const Sluice *sluice)
{
	return sluice->port;
}
