#include "cdp-agent/panel/panel.h"

#include "cdp-agent/cdp/io.h"
#include "cdp-agent/panel/access.h"
#include "cdp-agent/panel/link.h"
#include "cdp-agent/panel/viewer.h"
#include "cdp-agent/tools/handlers.h"
#include "common/embedded.h"

#include <gio/gnetworking.h>

#define SOCKET_PATH "/api/browser/socket"
#define SHOT_PATH "/api/browser/shot/"
#define BEARER "Bearer "

extern const Embedded panel_files[];

struct Panel {
	Venue venue;
	Access *access;

	/* The I/O thread's. */
	GSocketService *listener;
	SoupServer *server;
	Links *links;
	GError *failure;
	int port;
};

static void refuse(SoupServerMessage *message, unsigned status, const char *text)
{
	soup_server_message_set_status(message, status, NULL);
	soup_server_message_set_response(message, "text/plain; charset=utf-8", SOUP_MEMORY_STATIC, text,
	                                 strlen(text));
}

/* Runs for every request, before its body is read. */
static void screen(SoupServer *server, SoupServerMessage *message, const char *path, GHashTable *query,
                   void *data)
{
	const Panel *panel = data;
	const char *const headers[][2] = {
		{ "Content-Security-Policy", panel->access->policy },
		{ "Cross-Origin-Resource-Policy", "same-site" },
		{ "Referrer-Policy", "no-referrer" },
		{ "X-Content-Type-Options", "nosniff" },
		{ "Cache-Control", "no-store" },
		/* libsoup 3.2 would keep the socket of a client that closes an idle connection. */
		{ "Connection", "close" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
		soup_message_headers_replace(soup_server_message_get_response_headers(message), headers[i][0],
		                             headers[i][1]);
	if (!access_admits(panel->access, message))
		refuse(message, SOUP_STATUS_FORBIDDEN,
		       "This Host or Origin is not named by --panel-origin.\n");
	else if (soup_server_message_get_method(message) != SOUP_METHOD_GET)
		refuse(message, SOUP_STATUS_METHOD_NOT_ALLOWED, "Only GET is served.\n");
}

static void serve_file(SoupServerMessage *message, const char *name)
{
	static const char *const types[][2] = { { ".html", "text/html; charset=utf-8" },
		                                { ".css", "text/css; charset=utf-8" },
		                                { ".js", "text/javascript; charset=utf-8" },
		                                { ".svg", "image/svg+xml" } };
	const Embedded *file = panel_files;

	while (file->name && !g_str_equal(file->name, name))
		file++;
	for (size_t i = 0; file->name && i < G_N_ELEMENTS(types); i++) {
		if (!g_str_has_suffix(name, types[i][0]))
			continue;
		soup_server_message_set_status(message, SOUP_STATUS_OK, NULL);
		soup_server_message_set_response(message, types[i][1], SOUP_MEMORY_STATIC, file->text,
		                                 strlen(file->text));
		return;
	}
	refuse(message, SOUP_STATUS_NOT_FOUND, "There is no such page.\n");
}

static void serve_shot(const Panel *panel, SoupServerMessage *message, const char *name)
{
	const char *credential = soup_message_headers_get_one(
		soup_server_message_get_request_headers(message), "Authorization");

	if (!credential || g_ascii_strncasecmp(credential, BEARER, strlen(BEARER)) != 0 ||
	    !access_is_token(panel->access, span_of(credential + strlen(BEARER)))) {
		soup_message_headers_replace(soup_server_message_get_response_headers(message),
		                             "WWW-Authenticate", "Bearer");
		refuse(message, SOUP_STATUS_UNAUTHORIZED, "Send the panel's token as a Bearer token.\n");
		return;
	}

	g_autoptr(GPtrArray) workspaces = usher_workspaces(panel->venue.annex->usher);

	for (guint i = 0; i < workspaces->len; i++) {
		g_auto(Buffer) png = { 0 };

		if (!shots_read(workspaces->pdata[i], name, &png))
			continue;
		soup_server_message_set_status(message, SOUP_STATUS_OK, NULL);
		soup_server_message_set_response(message, "image/png", SOUP_MEMORY_COPY, png.data, png.len);
		return;
	}
	refuse(message, SOUP_STATUS_NOT_FOUND, "There is no such screenshot.\n");
}

static void route(SoupServer *server, SoupServerMessage *message, const char *path, GHashTable *query,
                  void *data)
{
	Panel *panel = data;

	if (g_str_equal(path, SOCKET_PATH))
		links_upgrade(panel->links, message);
	else if (g_str_has_prefix(path, SHOT_PATH))
		serve_shot(panel, message, path + strlen(SHOT_PATH));
	else
		serve_file(message, g_str_equal(path, "/") ? "index.html" : path + 1);
}

/* No request has a body that is used, so none is kept. */
static void drop_body(SoupServer *server, SoupServerMessage *message, void *unused)
{
	soup_message_body_set_accumulate(soup_server_message_get_request_body(message), FALSE);
}

/* libsoup 3.2's own listener leaks an object for each client. */
static gboolean accept_client(GSocketService *listener, GSocketConnection *client, GObject *unused,
                              void *server)
{
	g_autoptr(GSocketAddress) local = g_socket_connection_get_local_address(client, NULL),
				  remote = g_socket_connection_get_remote_address(client, NULL);

	g_socket_set_option(g_socket_connection_get_socket(client), IPPROTO_TCP, TCP_NODELAY, TRUE, NULL);
	return local && remote &&
	       soup_server_accept_iostream(server, G_IO_STREAM(client), local, remote, NULL);
}

static gboolean start_serving(void *data)
{
	Panel *panel = data;
	g_autoptr(GSocketAddress) bound = NULL;

	panel->server = soup_server_new(NULL, NULL);
	g_signal_connect(panel->server, "request-started", G_CALLBACK(drop_body), NULL);
	soup_server_add_early_handler(panel->server, NULL, screen, panel, NULL);
	soup_server_add_handler(panel->server, NULL, route, panel, NULL);
	panel->listener = g_socket_service_new();
	g_signal_connect(panel->listener, "incoming", G_CALLBACK(accept_client), panel->server);
	if (g_socket_listener_add_address(G_SOCKET_LISTENER(panel->listener), panel->access->address,
	                                  G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_TCP, NULL, &bound,
	                                  &panel->failure))
		panel->port = g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound));
	return G_SOURCE_REMOVE;
}

static gboolean stop_serving(void *data)
{
	Panel *panel = data;

	g_signal_handlers_disconnect_by_data(panel->listener, panel->server);
	g_socket_service_stop(panel->listener);
	g_socket_listener_close(G_SOCKET_LISTENER(panel->listener));
	g_clear_object(&panel->listener);
	soup_server_disconnect(panel->server);
	g_clear_object(&panel->server);
	return G_SOURCE_REMOVE;
}

static void panel_close(Panel *panel)
{
	io_run(stop_serving, panel);
	links_free(panel->links);
	access_free(panel->access);
	g_free(panel);
}

static Panel *panel_open(const Annex *annex, const PanelTerms *terms, char **url, GError **error)
{
	Access *access = access_new(terms, error);

	if (!access)
		return NULL;

	Panel *panel = g_new(Panel, 1);

	*panel = (Panel){ { annex, terms->done },
		          access,
		          .links = links_new(access, viewer_serve, &panel->venue) };
	io_run(start_serving, panel);
	if (panel->failure) {
		g_propagate_prefixed_error(error, panel->failure, "give the panel another --panel-listen: ");
		panel_close(panel);
		return NULL;
	}
	g_atomic_int_set(&annex->host->panel_port, panel->port);
	*url = access_url(access, panel->port);
	return panel;
}

const PanelMaker panel_maker = { panel_open, panel_close };

bool panel_check_terms(PanelTerms *terms, GError **error)
{
	terms->wanted |= terms->listen || terms->origins;

	g_autoptr(Access) access = terms->wanted ? access_new(terms, error) : NULL;

	return access || !terms->wanted;
}
