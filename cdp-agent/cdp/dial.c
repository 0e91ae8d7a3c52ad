#include "cdp-agent/cdp/dial.h"

#include "cdp-agent/cdp/io.h"
#include "lib/json.h"

#define TIMEOUT_S 5

GUri *dial_parse(const char *address, GError **error)
{
	return http_parse_address(address, (const char *const[]){ "http", "https", "ws", "wss", NULL },
	                          "--cdp", error);
}

static bool uses_tls(GUri *uri)
{
	return g_str_equal(g_uri_get_scheme(uri), "https") || g_str_equal(g_uri_get_scheme(uri), "wss");
}

GUri *dial_lasting_address(GUri *address)
{
	if (!g_str_has_prefix(g_uri_get_path(address), "/devtools/browser/"))
		return g_uri_ref(address);
	return soup_uri_copy(address, SOUP_URI_SCHEME, uses_tls(address) ? "https" : "http", SOUP_URI_PATH,
	                     "/", SOUP_URI_NONE);
}

static SoupMessage *message_for(GUri *uri)
{
	SoupMessage *message = http_message_new("GET", uri);

	/* Chromium refuses a Host that is a name, such as a container's. Behind TLS a proxy needs the real
	 * one. */
	if (!uses_tls(uri) && !g_hostname_is_ip_address(g_uri_get_host(uri)))
		soup_message_headers_replace(soup_message_get_request_headers(message), "Host", "localhost");
	return message;
}

/* The reply echoes our Host header, so only its path is of use. */
static GUri *discover(GUri *address, GError **error)
{
	g_autoptr(SoupSession) session = http_session_new(TIMEOUT_S);
	g_autofree char *path = g_build_path("/", "/", g_uri_get_path(address), "json/version", NULL);
	g_autoptr(GUri) uri = soup_uri_copy(address, SOUP_URI_PATH, path, SOUP_URI_NONE);
	g_autoptr(SoupMessage) message = message_for(uri);
	g_autoptr(GBytes) body = soup_session_send_and_read(session, message, NULL, error);

	if (!body)
		return NULL;

	g_autofree char *url = json_dup(json_get(span_of_bytes(body), "webSocketDebuggerUrl"));
	g_autoptr(GUri) socket = url ? g_uri_parse(url, SOUP_HTTP_URI_FLAGS, NULL) : NULL;

	if (!socket) {
		problem_set(error, PROBLEM_INTERNAL,
		            "what answers there (status %u) is no browser's debugging port",
		            soup_message_get_status(message));
		return NULL;
	}
	return soup_uri_copy(address, SOUP_URI_SCHEME, uses_tls(address) ? "wss" : "ws", SOUP_URI_PATH,
	                     g_uri_get_path(socket), SOUP_URI_NONE);
}

typedef struct {
	GUri *uri;
	DialFunc open;
	void *data;
	GCancellable *cancellable;
	GAsyncQueue *done;
	GError *error;
} Handshake;

static void on_handshake(GObject *session, GAsyncResult *result, void *data)
{
	Handshake *handshake = data;
	g_autoptr(GAsyncQueue) done = g_async_queue_ref(handshake->done);
	SoupWebsocketConnection *socket =
		soup_session_websocket_connect_finish(SOUP_SESSION(session), result, &handshake->error);

	if (socket)
		handshake->open(socket, handshake->data);
	g_async_queue_push(done, handshake);
}

static gboolean start_handshake(void *data)
{
	static SoupSession *session;
	Handshake *handshake = data;
	g_autoptr(SoupMessage) message = message_for(handshake->uri);

	if (!session) {
		session = http_session_new(0);
		/* Compression would cost more than loopback does. */
		soup_session_remove_feature_by_type(session, SOUP_TYPE_WEBSOCKET_EXTENSION_MANAGER);
	}
	soup_session_websocket_connect_async(session, message, NULL, NULL, G_PRIORITY_DEFAULT,
	                                     handshake->cancellable, on_handshake, handshake);
	return G_SOURCE_REMOVE;
}

static gboolean cancel_handshake(void *cancellable)
{
	g_cancellable_cancel(cancellable);
	return G_SOURCE_REMOVE;
}

char *dial(GUri *address, DialFunc open, void *data, GError **error)
{
	g_autoptr(GUri) uri = g_str_has_prefix(g_uri_get_scheme(address), "ws") ? g_uri_ref(address)
	                                                                        : discover(address, error);
	g_autoptr(GCancellable) cancellable = g_cancellable_new();
	g_autoptr(GAsyncQueue) done = g_async_queue_new();
	Handshake handshake = { uri, open, data, cancellable, done, NULL };

	if (!uri)
		return NULL;
	io_post(start_handshake, &handshake);
	if (!g_async_queue_timeout_pop(done, (guint64)TIMEOUT_S * G_USEC_PER_SEC)) {
		io_run(cancel_handshake, cancellable);
		g_async_queue_pop(done);
	}
	if (handshake.error) {
		g_propagate_error(error, handshake.error);
		return NULL;
	}
	return g_strdup(g_uri_get_path(uri));
}
