#include "cdp-agent/cdp/targets.h"

#include "common/lock.h"
#include "lib/host.h"

struct Targets {
	Cdp *cdp;
	TargetListener listener;
	void *data;
	char *default_id;

	GMutex lock; /* for changing `by_id`, which the I/O thread does, and for reading it elsewhere */
	GHashTable *by_id;
	GHashTable *by_session; /* the I/O thread's */

	GHashTable *overdue; /* session to CdpCall; the callers' */
};

json_object *context_param(const char *context)
{
	return *context ? jsonc_string(context) : NULL;
}

static gboolean is_unnamed(void *context, void *value, void *contexts)
{
	return !g_strv_contains(contexts, context);
}

void contexts_keep(GHashTable *table, const char *const *contexts)
{
	g_hash_table_foreach_remove(table, is_unnamed, (void *)contexts);
}

json_object *attach_params(const char *target_id)
{
	return jsonc_object("targetId", jsonc_string(target_id), "flatten", json_object_new_boolean(true),
	                    NULL);
}

json_object *network_params(void)
{
	return jsonc_object("maxTotalBufferSize", json_object_new_int(1), "maxResourceBufferSize",
	                    json_object_new_int(1), "maxPostDataSize", json_object_new_int(1), NULL);
}

static void target_free(void *data)
{
	Target *target = data;

	g_free(target->id);
	g_free(target->context);
	g_free(target->origin);
	g_free(target->session);
	g_free(target);
}

static void tell(const Targets *targets, const Target *target, TargetNews news, const CdpEvent *event)
{
	if (targets->listener)
		targets->listener(target, news, event, targets->data);
}

static Target *find(GHashTable *table, Span key)
{
	g_autofree char *text = json_dup(key);

	return text ? g_hash_table_lookup(table, text) : NULL;
}

static void set_text(Targets *targets, char **member, char *text)
{
	LOCKED(&targets->lock);

	g_free(*member);
	*member = text;
}

static Target *add(Targets *targets, Span info)
{
	Span type = json_get(info, "type"), context = json_get(info, "browserContextId");
	g_autofree char *id = json_dup(json_get(info, "targetId"));

	if (!id || !(json_is(type, "page") || json_is(type, "iframe")))
		return NULL;

	Target *target = g_new0(Target, 1);
	LOCKED(&targets->lock);

	target->id = g_steal_pointer(&id);
	target->is_tab = json_is(type, "page");
	if (*targets->default_id && !json_is(context, targets->default_id))
		target->context = json_dup(context);
	if (!target->context)
		target->context = g_strdup(CONTEXT_DEFAULT);
	g_hash_table_insert(targets->by_id, target->id, target);
	cdp_post(targets->cdp, NULL, "Target.attachToTarget", attach_params(target->id));
	return target;
}

static void on_info(Targets *targets, Span info)
{
	Target *target = find(targets->by_id, json_get(info, "targetId"));
	g_autofree char *url = json_dup(json_get(info, "url"));
	g_autofree char *origin = host_origin_of_url(url);

	if (!target)
		target = add(targets, info);
	if (!target || g_strcmp0(origin, target->origin) == 0)
		return;
	tell(targets, target, TARGET_LEAVING, NULL);
	set_text(targets, &target->origin, g_steal_pointer(&origin));
	tell(targets, target, TARGET_ARRIVED, NULL);
}

static void on_attached(Targets *targets, Span params)
{
	Target *target = find(targets->by_id, json_get(json_get(params, "targetInfo"), "targetId"));
	char *session = target && !target->session ? json_dup(json_get(params, "sessionId")) : NULL;

	if (!session)
		return;
	set_text(targets, &target->session, session);
	g_hash_table_insert(targets->by_session, session, target);
	tell(targets, target, TARGET_ATTACHED, NULL);
}

static void on_destroyed(Targets *targets, Span params)
{
	Target *target = find(targets->by_id, json_get(params, "targetId"));

	if (!target)
		return;
	tell(targets, target, TARGET_LEAVING, NULL);
	tell(targets, target, TARGET_GONE, NULL);
	if (target->session)
		g_hash_table_remove(targets->by_session, target->session);
	g_mutex_lock(&targets->lock);
	g_hash_table_remove(targets->by_id, target->id);
	g_mutex_unlock(&targets->lock);
}

static void on_event(const CdpEvent *event, void *data)
{
	Targets *targets = data;
	const Target *target = find(targets->by_session, event->session);

	if (target)
		tell(targets, target, TARGET_EVENT, event);
	else if (json_is(event->method, "Target.targetCreated") ||
	         json_is(event->method, "Target.targetInfoChanged"))
		on_info(targets, json_get(event->params, "targetInfo"));
	else if (json_is(event->method, "Target.attachedToTarget"))
		on_attached(targets, event->params);
	else if (json_is(event->method, "Target.targetDestroyed"))
		on_destroyed(targets, event->params);
}

static CdpCall *get_contexts(Cdp *cdp, GError **error)
{
	return cdp_call(cdp, NULL, "Target.getBrowserContexts", NULL, error);
}

Targets *targets_new(Cdp *cdp, TargetListener listener, void *data, GError **error)
{
	g_autoptr(CdpCall) contexts = get_contexts(cdp, error);

	if (!contexts)
		return NULL;

	Targets *targets = g_new0(Targets, 1);
	char *default_id = json_dup(cdp_result(contexts, "defaultBrowserContextId"));

	targets->cdp = cdp;
	targets->listener = listener;
	targets->data = data;
	targets->default_id = default_id ? default_id : g_strdup("");
	targets->by_id = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, target_free);
	targets->by_session = g_hash_table_new(g_str_hash, g_str_equal);
	targets->overdue =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)cdp_call_free);
	cdp_listen(cdp, on_event, targets);

	/* The first reply follows the list of targets, and the second follows our attaching to them. */
	if (cdp_do(cdp, NULL, "Target.setDiscoverTargets",
	           jsonc_object("discover", json_object_new_boolean(true), NULL), error) &&
	    cdp_do(cdp, NULL, "Browser.getVersion", NULL, error))
		return targets;
	targets_free(targets);
	return NULL;
}

void targets_free(Targets *targets)
{
	cdp_unlisten(targets->cdp, targets);
	g_hash_table_unref(targets->overdue);
	g_hash_table_unref(targets->by_session);
	g_hash_table_unref(targets->by_id);
	g_free(targets->default_id);
	g_free(targets);
}

GPtrArray *targets_list(Targets *targets)
{
	LOCKED(&targets->lock);
	GPtrArray *list = g_ptr_array_new_with_free_func(target_free);
	GHashTableIter all;
	const Target *target;

	for (g_hash_table_iter_init(&all, targets->by_id);
	     g_hash_table_iter_next(&all, NULL, (void **)&target);) {
		Target copy = { g_strdup(target->id), g_strdup(target->context), g_strdup(target->origin),
			        g_strdup(target->session), target->is_tab };

		g_ptr_array_add(list, g_memdup2(&copy, sizeof copy));
	}
	return list;
}

const Target *targets_find(const Targets *targets, Span id)
{
	return find(targets->by_id, id);
}

const char *targets_default_id(const Targets *targets)
{
	return targets->default_id;
}

GStrv targets_contexts(Targets *targets, GError **error)
{
	g_autoptr(CdpCall) call = get_contexts(targets->cdp, error);
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();

	if (!call)
		return NULL;
	g_strv_builder_add(names, CONTEXT_DEFAULT);
	JSON_FOR_EACH(id, cdp_result(call, "browserContextIds")) {
		g_autofree char *name = json_dup(id);

		if (name)
			g_strv_builder_add(names, name);
	}
	return g_strv_builder_end(names);
}

static bool timed_out(CdpCall *call, Deadline deadline)
{
	g_autoptr(GError) error = NULL;

	return !cdp_wait(call, deadline, &error) && g_error_matches(error, CDP_ERROR, CDP_ERROR_TIMEOUT);
}

CdpCall *targets_send(Targets *targets, const char *session, const char *method, json_object *params)
{
	CdpCall *overdue = g_hash_table_lookup(targets->overdue, session);

	if (overdue && timed_out(overdue, 0)) {
		json_object_put(params);
		return NULL;
	}
	g_hash_table_remove(targets->overdue, session);
	return cdp_send(targets->cdp, session, method, params);
}

CdpCall *targets_wait(Targets *targets, const char *session, CdpCall *call, Deadline deadline)
{
	if (call && timed_out(call, deadline))
		g_hash_table_insert(targets->overdue, g_strdup(session), call);
	else if (call && cdp_wait(call, 0, NULL))
		return call;
	else if (call)
		cdp_call_free(call);
	return NULL;
}
