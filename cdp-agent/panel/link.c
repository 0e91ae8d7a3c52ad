#include "cdp-agent/panel/link.h"

#include "cdp-agent/cdp/io.h"
#include "cdp-agent/panel/meter.h"
#include "common/lock.h"
#include "lib/shape.h"

#define CLOSE_NO_TOKEN 4001
#define CLOSE_TOO_MANY 4002

#define TOKEN_WAIT_MS 3000
#define PING_S 20
#define MAX_VIEWERS 16

#define GREETING_MAX_BYTES 16384
#define MESSAGE_MAX_BYTES ((size_t)1024 * 1024)
#define BACKLOG_MAX_BYTES (4 * MESSAGE_MAX_BYTES)

struct Links {
	const Access *access;
	LinkFunc serve;
	void *data;
	GThreadPool *threads;

	/* The I/O thread's. */
	GPtrArray *all;
	unsigned viewers;
};

struct Link {
	/* The I/O thread's. */
	Links *links;
	SoupWebsocketConnection *socket;
	GSource *token_timer;
	bool is_served; /* its thread is running */

	GMutex lock; /* for what follows */
	GCond changed;
	GQueue inbox;
	size_t inbox_bytes;
	bool ended;
};

static bool is_open(const Link *link)
{
	return soup_websocket_connection_get_state(link->socket) == SOUP_WEBSOCKET_STATE_OPEN;
}

static void hang_up(Link *link, unsigned short code)
{
	if (is_open(link))
		soup_websocket_connection_close(link->socket, code, NULL);

	LOCKED(&link->lock);

	link->ended = true;
	g_cond_signal(&link->changed);
}

static void link_free(void *data)
{
	Link *link = data;

	g_signal_handlers_disconnect_by_data(link->socket, link);
	g_object_unref(link->socket);
	io_detach(link->token_timer);
	g_queue_clear_full(&link->inbox, (GDestroyNotify)g_bytes_unref);
	g_free(link);
}

static void forget_if_over(Link *link)
{
	if (!link->is_served &&
	    soup_websocket_connection_get_state(link->socket) == SOUP_WEBSOCKET_STATE_CLOSED)
		g_ptr_array_remove_fast(link->links->all, link);
}

static void on_closed(SoupWebsocketConnection *socket, void *link)
{
	hang_up(link, SOUP_WEBSOCKET_CLOSE_NORMAL);
	forget_if_over(link);
}

static gboolean on_served(void *data)
{
	Link *link = data;

	link->is_served = false;
	link->links->viewers--;
	forget_if_over(link);
	return G_SOURCE_REMOVE;
}

static void run_link(void *link, void *data)
{
	Links *links = data;

	links->serve(link, links->data);
	io_run(on_served, link);
}

static gboolean on_no_token(void *link)
{
	hang_up(link, CLOSE_NO_TOKEN);
	return G_SOURCE_REMOVE;
}

static void admit(Link *link, Span greeting)
{
	Links *links = link->links;
	g_auto(Buffer) scratch = { 0 };
	Span token = json_get(greeting, "token");

	g_source_destroy(link->token_timer);
	if (json_type_of(token) != JSON_STRING ||
	    !access_is_token(links->access, json_text(token, &scratch))) {
		hang_up(link, CLOSE_NO_TOKEN);
	} else if (links->viewers == MAX_VIEWERS) {
		hang_up(link, CLOSE_TOO_MANY);
	} else {
		link->is_served = true;
		links->viewers++;
		g_thread_pool_push(links->threads, link, NULL);
	}
}

static bool enqueue(Link *link, GBytes *message)
{
	LOCKED(&link->lock);

	link->inbox_bytes += g_bytes_get_size(message);
	g_queue_push_tail(&link->inbox, g_bytes_ref(message));
	g_cond_signal(&link->changed);
	return link->inbox_bytes <= BACKLOG_MAX_BYTES;
}

static void on_message(SoupWebsocketConnection *socket, int type, GBytes *message, void *data)
{
	Link *link = data;
	Span text = span_of_bytes(message), value;
	bool is_json = type == SOUP_WEBSOCKET_DATA_TEXT &&
	               reader_document(text, READER_MAX_DEPTH, shape_any, &value, NULL);

	if (!is_open(link))
		return;
	if (!link->is_served)
		admit(link, is_json ? value : SPAN_NONE);
	else if (!is_json)
		hang_up(link, SOUP_WEBSOCKET_CLOSE_UNSUPPORTED_DATA);
	else if (text.len > MESSAGE_MAX_BYTES || !enqueue(link, message))
		hang_up(link, SOUP_WEBSOCKET_CLOSE_TOO_BIG);
	if (is_open(link))
		meter_allow(soup_websocket_connection_get_io_stream(socket), BACKLOG_MAX_BYTES);
}

static void on_upgraded(SoupServerMessage *message, void *data)
{
	Links *links = data;
	g_autoptr(GUri) uri = g_uri_ref(soup_server_message_get_uri(message));
	g_autoptr(GIOStream) connection = soup_server_message_steal_connection(message);
	g_autoptr(GIOStream) metered = meter_wrap(connection, GREETING_MAX_BYTES);
	Link *link = g_new0(Link, 1);

	link->links = links;
	link->socket = soup_websocket_connection_new(metered, uri, SOUP_WEBSOCKET_CONNECTION_SERVER, NULL,
	                                             NULL, NULL);
	link->token_timer = io_attach(g_timeout_source_new(TOKEN_WAIT_MS), on_no_token, link, NULL);
	soup_websocket_connection_set_max_incoming_payload_size(link->socket, BACKLOG_MAX_BYTES);
	soup_websocket_connection_set_keepalive_interval(link->socket, PING_S);
	g_signal_connect(link->socket, "message", G_CALLBACK(on_message), link);
	g_signal_connect(link->socket, "closed", G_CALLBACK(on_closed), link);
	g_ptr_array_add(links->all, link);
}

void links_upgrade(Links *links, SoupServerMessage *message)
{
	if (!soup_websocket_server_process_handshake(message, NULL, NULL, NULL, NULL))
		return;
	soup_message_headers_replace(soup_server_message_get_response_headers(message), "Connection",
	                             "Upgrade");
	g_signal_connect(message, "wrote-informational", G_CALLBACK(on_upgraded), links);
}

Links *links_new(const Access *access, LinkFunc serve, void *data)
{
	Links *links = g_new(Links, 1);

	*links = (Links){ access,
		          serve,
		          data,
		          g_thread_pool_new(run_link, links, -1, FALSE, NULL),
		          g_ptr_array_new_with_free_func(link_free),
		          0 };
	return links;
}

static gboolean hang_up_all(void *data)
{
	const Links *links = data;

	for (guint i = 0; i < links->all->len; i++)
		hang_up(links->all->pdata[i], SOUP_WEBSOCKET_CLOSE_GOING_AWAY);
	return G_SOURCE_REMOVE;
}

static gboolean forget_all(void *links)
{
	g_ptr_array_unref(((Links *)links)->all);
	return G_SOURCE_REMOVE;
}

void links_free(Links *links)
{
	io_run(hang_up_all, links);
	g_thread_pool_free(links->threads, FALSE, TRUE);
	io_run(forget_all, links);
	g_free(links);
}

bool link_receive(Link *link, Deadline deadline, GBytes **message)
{
	LOCKED(&link->lock);

	while (!link->ended && !link->inbox.length &&
	       g_cond_wait_until(&link->changed, &link->lock, deadline))
		continue;
	*message = g_queue_pop_head(&link->inbox);
	link->inbox_bytes -= *message ? g_bytes_get_size(*message) : 0;
	return *message || !link->ended;
}

typedef struct {
	Link *link;
	const char *text;
} Outgoing;

static gboolean transmit(void *data)
{
	const Outgoing *outgoing = data;

	if (is_open(outgoing->link))
		soup_websocket_connection_send_text(outgoing->link->socket, outgoing->text);
	return G_SOURCE_REMOVE;
}

void link_send(Link *link, json_object *message)
{
	io_run(transmit, &(Outgoing){ link, jsonc_span(message).data });
	json_object_put(message);
}

void link_send_binary(Link *link, Span bytes)
{
	if (is_open(link))
		soup_websocket_connection_send_binary(link->socket, bytes.data, bytes.len);
}
