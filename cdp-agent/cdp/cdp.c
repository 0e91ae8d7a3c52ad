#include "cdp-agent/cdp/cdp.h"

#include "cdp-agent/cdp/dial.h"
#include "cdp-agent/cdp/io.h"
#include "cdp-agent/cdp/pipe.h"
#include "common/lock.h"
#include "lib/shape.h"

/* An origin at its quota, in the longest escapes, is 32 MB. */
#define MESSAGE_MAX_BYTES ((guint64)256 * 1024 * 1024)

typedef struct {
	CdpListener listener;
	void *data;
} Subscription;

struct Cdp {
	SoupWebsocketConnection *socket; /* the I/O thread's */
	Pipe *pipe;                      /* in its place */
	char *path;

	GMutex lock; /* for what follows */
	GCond replied;
	GHashTable *calls; /* by id */
	guint last_id;
	bool open;

	GMutex listening; /* held while listeners run */
	GArray *subscriptions;
};

struct CdpCall {
	Cdp *cdp;
	guint id;
	const char *method;
	char *session;
	bool orphaned;  /* its session has ended */
	CdpSequel then; /* with one, no one waits for the call */
	GBytes *reply;
	Span result, failure;
};

typedef struct {
	gint64 id;
	Span result, failure;
	CdpEvent event;
} Message;

G_DEFINE_QUARK(cdp_error, cdp_error)

static void announce(Cdp *cdp, const CdpEvent *event)
{
	LOCKED(&cdp->listening);

	ARRAY_FOR_EACH(const Subscription, subscription, cdp->subscriptions)
		subscription->listener(event, subscription->data);
}

static void release(void *data)
{
	CdpCall *call = data;

	g_clear_pointer(&call->reply, g_bytes_unref);
	g_free(call->session);
	g_free(call);
}

/* The browser does not answer what a page was still to do when it closed. */
static void orphan_calls(Cdp *cdp, Span session)
{
	GHashTableIter all;
	CdpCall *call;
	LOCKED(&cdp->lock);

	for (g_hash_table_iter_init(&all, cdp->calls); g_hash_table_iter_next(&all, NULL, (void **)&call);) {
		call->orphaned |= call->session && json_is(session, call->session);
		if (call->orphaned && call->then)
			g_hash_table_iter_remove(&all);
	}
	g_cond_broadcast(&cdp->replied);
}

/* Returns the call if it has a sequel. */
static CdpCall *take_reply(Cdp *cdp, const Message *message, GBytes *bytes)
{
	LOCKED(&cdp->lock);
	CdpCall *call = g_hash_table_lookup(cdp->calls, GUINT_TO_POINTER(message->id));

	if (!call || call->reply)
		return NULL;
	call->reply = g_bytes_ref(bytes);
	call->result = message->result;
	call->failure = message->failure;
	g_cond_broadcast(&cdp->replied);
	return call->then ? call : NULL;
}

static void take_message(Cdp *cdp, GBytes *bytes)
{
	static const Field fields[] = {
		{ "id", shape_count, offsetof(Message, id), false },
		{ "result", shape_any, offsetof(Message, result), false },
		{ "error", shape_any, offsetof(Message, failure), false },
		{ "method", shape_string, offsetof(Message, event.method), false },
		{ "sessionId", shape_string, offsetof(Message, event.session), false },
		{ "params", shape_any, offsetof(Message, event.params), false },
		{ 0 },
	};
	Reader reader = reader_of(span_of_bytes(bytes));
	Message message = { 0 };

	if (!shape_read(&reader, fields, UNKNOWN_IGNORED, &message, NULL) || !reader_finish(&reader, NULL))
		return;
	if (json_is(message.event.method, "Target.detachedFromTarget"))
		orphan_calls(cdp, json_get(message.event.params, "sessionId"));
	if (message.event.method.data) {
		announce(cdp, &message.event);
		return;
	}

	g_autoptr(CdpCall) call = take_reply(cdp, &message, bytes);

	if (call && call->result.data)
		call->then(cdp, call->session, call->result);
}

static void on_closed(SoupWebsocketConnection *socket, void *data)
{
	Cdp *cdp = data;

	g_mutex_lock(&cdp->lock);
	cdp->open = false;
	g_cond_broadcast(&cdp->replied);
	g_mutex_unlock(&cdp->lock);
	announce(cdp, &(CdpEvent){ 0 });
}

static void on_message(SoupWebsocketConnection *socket, int type, GBytes *bytes, void *cdp)
{
	take_message(cdp, bytes);
}

static void on_piped(GBytes *bytes, void *cdp)
{
	if (bytes)
		take_message(cdp, bytes);
	else
		on_closed(NULL, cdp);
}

static void on_open(SoupWebsocketConnection *socket, void *data)
{
	Cdp *cdp = data;

	cdp->socket = socket;
	cdp->open = true;
	soup_websocket_connection_set_max_incoming_payload_size(socket, MESSAGE_MAX_BYTES);
	g_signal_connect(socket, "message", G_CALLBACK(on_message), cdp);
	g_signal_connect(socket, "closed", G_CALLBACK(on_closed), cdp);
}

static Cdp *cdp_new(void)
{
	Cdp *cdp = g_atomic_rc_box_new0(Cdp);

	cdp->calls = g_hash_table_new_full(NULL, NULL, NULL, release);
	cdp->subscriptions = g_array_new(FALSE, FALSE, sizeof(Subscription));
	return cdp;
}

Cdp *cdp_adopt_pipes(int from_browser, int to_browser)
{
	Cdp *cdp = cdp_new();

	cdp->path = g_strdup("");
	cdp->open = true;
	cdp->pipe = pipe_new(from_browser, to_browser, on_piped, cdp);
	return cdp;
}

Cdp *cdp_connect(GUri *address, GError **error)
{
	Cdp *cdp = cdp_new();
	g_autoptr(GError) cause = NULL;

	cdp->path = dial(address, on_open, cdp, &cause);
	if (cdp->path)
		return cdp;

	g_autofree char *where = http_describe(address);

	g_set_error(
		error, CDP_ERROR, CDP_ERROR_AWAY,
		"cannot reach the browser at %s (%s); start it with --remote-debugging-port, or give --cdp",
		where, cause->message);
	cdp_unref(cdp);
	return NULL;
}

static bool can_send(Cdp *cdp)
{
	return soup_websocket_connection_get_state(cdp->socket) == SOUP_WEBSOCKET_STATE_OPEN;
}

static gboolean hang_up(void *data)
{
	Cdp *cdp = data;

	if (cdp->pipe) {
		pipe_close(cdp->pipe);
	} else {
		g_signal_handlers_disconnect_by_data(cdp->socket, cdp);
		if (can_send(cdp))
			soup_websocket_connection_close(cdp->socket, SOUP_WEBSOCKET_CLOSE_NORMAL, NULL);
		g_clear_object(&cdp->socket);
	}
	on_closed(NULL, cdp);
	return G_SOURCE_REMOVE;
}

void cdp_close(Cdp *cdp)
{
	io_run(hang_up, cdp);
	cdp_unref(cdp);
}

Cdp *cdp_ref(Cdp *cdp)
{
	return g_atomic_rc_box_acquire(cdp);
}

static void cdp_clear(void *data)
{
	Cdp *cdp = data;

	g_clear_pointer(&cdp->pipe, pipe_free);
	g_hash_table_unref(cdp->calls);
	g_array_unref(cdp->subscriptions);
	g_free(cdp->path);
}

void cdp_unref(Cdp *cdp)
{
	g_atomic_rc_box_release_full(cdp, cdp_clear);
}

bool cdp_is_open(Cdp *cdp)
{
	LOCKED(&cdp->lock);

	return cdp->open;
}

const char *cdp_path(const Cdp *cdp)
{
	return cdp->path;
}

typedef struct {
	Cdp *cdp;
	Buffer text;
} Outgoing;

static gboolean transmit(void *data)
{
	Outgoing *outgoing = data;

	if (outgoing->cdp->socket && can_send(outgoing->cdp))
		soup_websocket_connection_send_text(outgoing->cdp->socket, outgoing->text.data);
	buffer_clear(&outgoing->text);
	cdp_unref(outgoing->cdp);
	g_free(outgoing);
	return G_SOURCE_REMOVE;
}

static CdpCall *send_call(Cdp *cdp, const char *session, const char *method, json_object *params,
                          CdpSequel then)
{
	CdpCall *call = g_new0(CdpCall, 1);

	g_mutex_lock(&cdp->lock);
	cdp->last_id = cdp->last_id % G_MAXINT32 + 1;
	*call = (CdpCall){
		.cdp = cdp, .id = cdp->last_id, .method = method, .session = g_strdup(session), .then = then
	};
	g_hash_table_insert(cdp->calls, GUINT_TO_POINTER(call->id), call);

	guint id = call->id;

	g_mutex_unlock(&cdp->lock);

	g_autoptr(json_object) command =
		jsonc_object("id", json_object_new_int64(id), "sessionId", jsonc_string(session), "method",
	                     jsonc_string(method), "params", params, NULL);

	if (cdp->pipe) {
		pipe_send(cdp->pipe, jsonc_span(command));
		return call;
	}

	Outgoing *outgoing = g_new0(Outgoing, 1);

	outgoing->cdp = cdp_ref(cdp);
	buffer_add(&outgoing->text, jsonc_span(command));
	io_post(transmit, outgoing);
	return call;
}

CdpCall *cdp_send(Cdp *cdp, const char *session, const char *method, json_object *params)
{
	return send_call(cdp, session, method, params, NULL);
}

void cdp_post_then(Cdp *cdp, const char *session, const char *method, json_object *params, CdpSequel then)
{
	send_call(cdp, session, method, params, then);
}

void cdp_call_free(CdpCall *call)
{
	LOCKED(&call->cdp->lock);

	g_hash_table_remove(call->cdp->calls, GUINT_TO_POINTER(call->id));
}

bool cdp_wait(CdpCall *call, Deadline deadline, GError **error)
{
	Cdp *cdp = call->cdp;
	LOCKED(&cdp->lock);

	while (!call->reply && !call->orphaned && cdp->open &&
	       g_cond_wait_until(&cdp->replied, &cdp->lock, deadline))
		continue;
	if (call->result.data)
		return true;

	g_autofree char *reason = json_dup(json_get(call->failure, "message"));

	if (call->reply || call->orphaned)
		g_set_error(error, CDP_ERROR, CDP_ERROR_REFUSED, "the browser refused %s: %s", call->method,
		            reason ? reason : "the page has closed");
	else if (cdp->open)
		g_set_error(error, CDP_ERROR, CDP_ERROR_TIMEOUT, "the browser did not answer %s in time",
		            call->method);
	else
		g_set_error(error, CDP_ERROR, CDP_ERROR_AWAY,
		            "the browser went away; start it again, and repeat the command");
	return false;
}

Span cdp_result(const CdpCall *call, const char *member)
{
	return json_get(call->result, member);
}

CdpCall *cdp_call(Cdp *cdp, const char *session, const char *method, json_object *params, GError **error)
{
	g_autoptr(CdpCall) call = cdp_send(cdp, session, method, params);

	return cdp_wait(call, deadline_in(CDP_TIMEOUT_MS), error) ? g_steal_pointer(&call) : NULL;
}

bool cdp_do(Cdp *cdp, const char *session, const char *method, json_object *params, GError **error)
{
	g_autoptr(CdpCall) call = cdp_call(cdp, session, method, params, error);

	return call != NULL;
}

void cdp_post(Cdp *cdp, const char *session, const char *method, json_object *params)
{
	cdp_call_free(cdp_send(cdp, session, method, params));
}

void cdp_listen(Cdp *cdp, CdpListener listener, void *data)
{
	LOCKED(&cdp->listening);
	Subscription subscription = { listener, data };

	g_array_append_val(cdp->subscriptions, subscription);
}

void cdp_unlisten(Cdp *cdp, void *data)
{
	LOCKED(&cdp->listening);

	for (guint i = cdp->subscriptions->len; i-- > 0;)
		if (g_array_index(cdp->subscriptions, Subscription, i).data == data)
			g_array_remove_index(cdp->subscriptions, i);
}
