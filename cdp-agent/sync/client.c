#include "cdp-agent/sync/client.h"

#include "cdp-agent/cdp/http.h"
#include "common/command.h"
#include "common/file.h"
#include "common/jsonc.h"
#include "lib/api.h"

#define TIMEOUT_S 30
#define TOKEN_FILE_MAX_BYTES 65536

struct Client {
	Service service;
	SoupSession *session;
	GCancellable *cancellable;
	GUri *address;
	Credential credential;
	Buffer authorization; /* the value of the token's header */
	Owner owner;
};

static bool load_token(Client *client, GError **error)
{
	const Credential *credential = &client->credential;
	g_auto(Buffer) contents = { 0 };

	if (credential->file && !file_read(credential->file, TOKEN_FILE_MAX_BYTES, &contents, error))
		return false;

	Span rest = credential->file ? buffer_span(&contents) : span_of(credential->text);
	Span token = credential->file ? file_next_line(&rest, NULL) : rest;

	while (token.len && g_ascii_isspace(token.data[token.len - 1]))
		token.len--;

	bool printable = token.len && !(credential->file && file_next_line(&rest, NULL).data);

	for (size_t i = 0; i < token.len; i++)
		printable &= g_ascii_isprint(token.data[i]);
	if (!printable)
		return command_misuse(error, "%s must %s one token, of printable characters",
		                      credential->variable, credential->file ? "name a file with" : "hold");
	buffer_clear(&client->authorization);
	buffer_add_text(&client->authorization, credential->is_internal ? "" : "Bearer ");
	buffer_add(&client->authorization, token);
	return true;
}

/* Whether the token's file has been given a new token. */
static bool renew_token(Client *client)
{
	g_auto(Buffer) old = { 0 };

	buffer_add(&old, buffer_span(&client->authorization));
	return load_token(client, NULL) &&
	       !span_equal(buffer_span(&old), buffer_span(&client->authorization));
}

static SoupMessage *message_new(const Client *client, const char *method, const char *route,
                                const char *query)
{
	g_autofree char *path =
		g_build_path("/", "/", g_uri_get_path(client->address), API_BASE, route, NULL);
	g_autoptr(GUri) uri =
		soup_uri_copy(client->address, SOUP_URI_PATH, path, SOUP_URI_QUERY, query, SOUP_URI_NONE);
	SoupMessage *message = http_message_new(method, uri);

	for (OwnerPart part = 0; part < OWNER_PARTS; part++)
		if (client->owner.names[part])
			soup_message_headers_append(soup_message_get_request_headers(message),
			                            owner_parts[part].header, client->owner.names[part]);
	return message;
}

static const char *reply_header(SoupMessage *message, const char *name)
{
	return soup_message_headers_get_one(soup_message_get_response_headers(message), name);
}

static const char *why_refused(const Client *client)
{
	if (client->credential.is_internal)
		return g_str_has_prefix(client->authorization.data, API_RUN_PREFIX)
		               ? "it is a run token, which goes in AUTHSTATE_RUN_TOKEN"
		               : "it is not the internal token";
	return g_str_has_prefix(client->authorization.data, "Bearer " API_INTERNAL_PREFIX)
	               ? "it is an internal token, which goes in AUTHSTATE_TOKEN"
	               : "the run token has expired, or is not this service's";
}

static void explain_refusal(const Client *client, SoupMessage *message, Span body, GError **error)
{
	g_autofree char *where = http_describe(client->address);
	g_autofree char *code = json_dup(json_get(body, "code")),
			*detail = json_dup(json_get(body, "detail"));
	unsigned status = soup_message_get_status(message);
	Problem problem = problem_from_code(code);

	/* A proxy in front of the service has a limit and error pages of its own. */
	if (!code || !detail)
		problem_set(error,
		            status == SOUP_STATUS_REQUEST_ENTITY_TOO_LARGE ? PROBLEM_REQUEST_TOO_LARGE
		                                                           : PROBLEM_SERVICE_UNAVAILABLE,
		            "what answers at %s (status %u) is not the service; check --url", where, status);
	else if (problem == PROBLEM_UNAUTHORIZED)
		problem_set(error, problem, "the service refused the token (%u): %s; check %s", status,
		            why_refused(client), client->credential.variable);
	else if (problem == PROBLEM_NOT_FOUND)
		problem_set(error, problem, "the service answered %u %s: %s; --url ends before " API_BASE,
		            status, code, detail);
	else
		problem_set(error, problem, "the service answered %u %s: %s", status, code, detail);
}

static GBytes *send_once(Client *client, SoupMessage *message, Span body, GError **error)
{
	g_autoptr(GError) cause = NULL;

	soup_message_headers_replace(soup_message_get_request_headers(message),
	                             client->credential.is_internal ? "X-Internal-Token" : "Authorization",
	                             client->authorization.data);
	if (body.data) {
		g_autoptr(GBytes) bytes = g_bytes_new_static(body.data, body.len);

		soup_message_set_request_body_from_bytes(message, "application/json", bytes);
	}

	GBytes *reply = soup_session_send_and_read(client->session, message, client->cancellable, &cause);
	g_autofree char *where = http_describe(client->address);

	if (!reply)
		problem_set(error, PROBLEM_SERVICE_UNAVAILABLE,
		            "cannot reach the service at %s (%s); check --url, and try again", where,
		            cause->message);
	return reply;
}

/* The body of a 200 or a 304. */
static GBytes *ask(Client *client, SoupMessage *message, Span body, GError **error)
{
	g_autoptr(GBytes) reply = send_once(client, message, body, error);

	if (reply && soup_message_get_status(message) == SOUP_STATUS_UNAUTHORIZED && renew_token(client)) {
		g_bytes_unref(reply);
		reply = send_once(client, message, body, error);
	}
	if (!reply || soup_message_get_status(message) == SOUP_STATUS_OK ||
	    soup_message_get_status(message) == SOUP_STATUS_NOT_MODIFIED)
		return g_steal_pointer(&reply);
	explain_refusal(client, message, span_of_bytes(reply), error);
	return NULL;
}

static Snapshot *parse_reply(SoupMessage *message, GBytes *reply, bool with_state, GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(Snapshot) snapshot = snapshot_parse(span_of_bytes(reply), &cause);

	if (!snapshot || (with_state && !snapshot->state)) {
		problem_set(error, PROBLEM_INTERNAL, "the service's reply is no snapshot (%s); check --url",
		            cause ? cause->message : "it has no state");
		return NULL;
	}
	snapshot->etag = g_strdup(reply_header(message, "ETag"));
	owner_fill(&snapshot->stamp.owner,
	           &(Owner){ { [OWNER_PROFILE] =
	                               (char *)reply_header(message, owner_parts[OWNER_PROFILE].header) } });
	return g_steal_pointer(&snapshot);
}

static bool get_snapshot(Service *service, const char *etag, Snapshot **snapshot, GError **error)
{
	Client *client = (Client *)service;
	g_autoptr(SoupMessage) message = message_new(client, "GET", API_SNAPSHOT, NULL);

	if (etag)
		soup_message_headers_append(soup_message_get_request_headers(message), "If-None-Match", etag);

	g_autoptr(GBytes) reply = ask(client, message, SPAN_NONE, error);

	if (!reply || (etag && soup_message_get_status(message) == SOUP_STATUS_NOT_MODIFIED))
		return reply != NULL;
	*snapshot = parse_reply(message, reply, true, error);
	return *snapshot != NULL;
}

static Snapshot *post_commit(Service *service, Span body, char **host, GError **error)
{
	Client *client = (Client *)service;
	g_autoptr(SoupMessage) message = message_new(client, "POST", API_COMMIT, NULL);

	soup_message_headers_append(soup_message_get_request_headers(message), "Prefer", "return=minimal");

	g_autoptr(GBytes) reply = ask(client, message, body, error);

	*host = g_strdup(reply_header(message, API_HOST_HEADER));
	return reply ? parse_reply(message, reply, false, error) : NULL;
}

Client *client_new(const char *url, Credential credential, const Owner *owner, const char *run_id,
                   GError **error)
{
	g_autoptr(Client) client = g_new(Client, 1);

	*client = (Client){ .service = { get_snapshot, post_commit, run_id },
		            .session = http_session_new(TIMEOUT_S),
		            .cancellable = g_cancellable_new(),
		            .credential = credential };
	client_name_owner(client, owner);
	client->address =
		http_parse_address(url, (const char *const[]){ "http", "https", NULL }, "--url", error);
	return client->address && load_token(client, error) ? g_steal_pointer(&client) : NULL;
}

void client_free(Client *client)
{
	g_object_unref(client->session);
	g_object_unref(client->cancellable);
	g_clear_pointer(&client->address, g_uri_unref);
	buffer_clear(&client->authorization);
	owner_clear(&client->owner);
	g_free(client);
}

void client_name_owner(Client *client, const Owner *owner)
{
	owner_fill(&client->owner, owner);
}

Service *client_service(Client *client)
{
	return &client->service;
}

void client_interrupt(Client *client)
{
	g_cancellable_cancel(client->cancellable);
}

void client_resume(Client *client)
{
	g_cancellable_reset(client->cancellable);
}

Snapshot *client_clear(Client *client, Sites *sites, bool all_profiles, GError **error)
{
	g_autoptr(GString) query = g_string_new(all_profiles ? "&all_profiles=true" : "");

	if (sites) {
		TREE_FOR_EACH(node, sites) {
			g_string_append(query, "&site=");
			g_string_append_uri_escaped(query, ((const Site *)g_tree_node_value(node))->name.data,
			                            NULL, FALSE);
		}
	}

	g_autoptr(SoupMessage) message =
		message_new(client, "DELETE", NULL, query->len ? query->str + 1 : NULL);
	g_autoptr(GBytes) reply = ask(client, message, SPAN_NONE, error);

	return reply ? parse_reply(message, reply, false, error) : NULL;
}

bool client_mint(Client *client, gint64 ttl_s, bool read_only, Sites *sites, Buffer *reply, GError **error)
{
	g_autoptr(SoupMessage) message = message_new(client, "POST", API_TOKENS, NULL);
	g_auto(Buffer) body = { 0 };

	buffer_printf(&body, "{\"read_only\":%s", read_only ? "true" : "false");
	if (ttl_s >= 0)
		json_encode_count_member(&body, "ttl_seconds", ttl_s);
	json_encode_text_member(&body, "run_id", client->service.run_id);
	sites_write_names(&body, "sites", sites);
	buffer_add_char(&body, '}');

	g_autoptr(GBytes) bytes = ask(client, message, buffer_span(&body), error);

	if (!bytes)
		return false;
	buffer_add(reply, span_of_bytes(bytes));
	return json_type_of(json_get(buffer_span(reply), "token")) == JSON_STRING ||
	       problem_set(error, PROBLEM_INTERNAL, "the service's reply holds no token; check --url");
}
