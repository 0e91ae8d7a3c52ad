#include "cdp-agent/cdp/gate.h"

#include "cdp-agent/cdp/io.h"

#define HOLD_MAX_MS 5000

struct Gate {
	Cdp *cdp;
	GateFunc holds;
	void *data;
	GHashTable *timers; /* the I/O thread's: a Hold's id to its GSource */
};

typedef struct {
	Gate *gate;
	char id[];
} Hold;

/* Releasing a request again does nothing, so a timer is left to run out. */
void gate_release(Gate *gate, const char *id)
{
	cdp_post(gate->cdp, NULL, "Fetch.continueRequest", jsonc_object("requestId", jsonc_string(id), NULL));
}

static gboolean end_hold(void *data)
{
	const Hold *hold = data;

	gate_release(hold->gate, hold->id);
	g_hash_table_remove(hold->gate->timers, hold->id);
	return G_SOURCE_REMOVE;
}

static void begin_hold(Gate *gate, const char *id)
{
	size_t size = strlen(id) + 1;
	Hold *hold = g_malloc(sizeof *hold + size);

	hold->gate = gate;
	g_hash_table_replace(gate->timers, memcpy(hold->id, id, size),
	                     io_attach(g_timeout_source_new(HOLD_MAX_MS), end_hold, hold, g_free));
}

static void on_event(const CdpEvent *event, void *data)
{
	if (event->session.data || !json_is(event->method, "Fetch.requestPaused"))
		return;

	Gate *gate = data;
	Span request = json_get(event->params, "request");
	g_autofree char *id = json_dup(json_get(event->params, "requestId")),
			*url = json_dup(json_get(request, "url"));
	Passage passage = { id, url, json_get(event->params, "frameId"),
		            json_get(event->params, "redirectedRequestId").data != NULL,
		            json_get(json_get(request, "headers"), "Referer").data != NULL };

	if (id && url && gate->holds(&passage, gate->data))
		begin_hold(gate, id);
	else
		gate_release(gate, id);
}

Gate *gate_new(Cdp *cdp, GateFunc holds, void *data, GError **error)
{
	Gate *gate = g_new(Gate, 1);
	json_object *pattern = jsonc_object("resourceType", jsonc_string("Document"), NULL);

	*gate = (Gate){ cdp, holds, data, g_hash_table_new_full(g_str_hash, g_str_equal, NULL, io_detach) };
	cdp_listen(cdp, on_event, gate);
	if (cdp_do(cdp, NULL, "Fetch.enable", jsonc_object("patterns", jsonc_array_of(pattern), NULL), error))
		return gate;
	gate_free(gate);
	return NULL;
}

static gboolean stop_timers(void *timers)
{
	g_hash_table_unref(timers);
	return G_SOURCE_REMOVE;
}

void gate_free(Gate *gate)
{
	/* That lets go whatever is held. */
	cdp_post(gate->cdp, NULL, "Fetch.disable", NULL);
	cdp_unlisten(gate->cdp, gate);
	io_run(stop_timers, gate->timers);
	g_free(gate);
}
