#include "cdp-agent/sync/tracker.h"

#include "cdp-agent/cdp/gate.h"
#include "cdp-agent/sync/cookie.h"
#include "cdp-agent/sync/tab_storage.h"
#include "common/lock.h"
#include "lib/host.h"

/* A page writes a little after it is requested, and as it is left, and no event need tell of that. So an
 * origin stays active until it has been listed this long after its last sign of life. */
#define LINGER_MS 400

/* What is tracked for one context. */
typedef struct {
	State *active; /* a nameless entry for each area, with the time of its last sign of life */
	State *ready;  /* scopes */
	GPtrArray *news;
} Trail;

/* A document that waits. */
typedef struct {
	char *id, *origin;
	GPtrArray *contexts;
} Waiter;

struct Tracker {
	Cdp *cdp;
	Targets *targets;
	Gate *gate;
	bool tabs;
	TrackerAlarm alarm;
	void *data;
	GHashTable *requested; /* the I/O thread's: a tab's id to the origin that it last asked for */
	bool knows_workers;    /* likewise */
	GAsyncQueue *waiters;

	GMutex lock;
	GHashTable *trails; /* by context */
};

static void page_event_free(void *data)
{
	PageEvent *event = data;

	g_free(event->tab);
	g_free(event->origin);
	g_free(event->url);
	g_free(event);
}

static void trail_free(void *data)
{
	Trail *trail = data;

	state_free(trail->active);
	state_free(trail->ready);
	g_clear_pointer(&trail->news, g_ptr_array_unref);
	g_free(trail);
}

static void waiter_free(Waiter *waiter)
{
	g_free(waiter->id);
	g_free(waiter->origin);
	g_ptr_array_unref(waiter->contexts);
	g_free(waiter);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Waiter, waiter_free)

Tracker *tracker_new(Cdp *cdp, bool tabs, TrackerAlarm alarm, void *data)
{
	Tracker *tracker = g_new(Tracker, 1);

	*tracker = (Tracker){ .cdp = cdp,
		              .tabs = tabs,
		              .alarm = alarm,
		              .data = data,
		              .requested = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		              .waiters = g_async_queue_new_full((GDestroyNotify)waiter_free),
		              .trails = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, trail_free) };
	return tracker;
}

void tracker_free(Tracker *tracker)
{
	g_hash_table_unref(tracker->requested);
	g_async_queue_unref(tracker->waiters);
	g_hash_table_unref(tracker->trails);
	g_free(tracker);
}

/* With the lock held. */
static Trail *trail_of(Tracker *tracker, const char *context)
{
	Trail *trail = g_hash_table_lookup(tracker->trails, context);

	if (trail)
		return trail;
	trail = g_new(Trail, 1);
	*trail = (Trail){ state_new(), state_new(), NULL };
	g_hash_table_insert(tracker->trails, g_strdup(context), trail);
	return trail;
}

static Area area_of(const char *origin)
{
	return (Area){ KIND_LOCAL_STORAGE, origin };
}

static void mark_active(Tracker *tracker, const char *context, const char *origin)
{
	LOCKED(&tracker->lock);

	if (origin)
		state_put_key(trail_of(tracker, context)->active, &(Entry){ .scope = area_of(origin) },
		              deadline_in(LINGER_MS));
}

static bool has_asked(const GPtrArray *news, const char *origin)
{
	for (guint i = 0; i < news->len; i++) {
		const PageEvent *event = news->pdata[i];

		if (event->move == PAGE_ASKED && g_strcmp0(event->origin, origin) == 0)
			return true;
	}
	return false;
}

static void add_news(Tracker *tracker, const Target *target, PageMove move, const char *origin,
                     const char *url)
{
	LOCKED(&tracker->lock);
	Trail *trail = trail_of(tracker, target->context);

	if (!trail->news)
		trail->news = g_ptr_array_new_with_free_func(page_event_free);
	if (move == PAGE_ASKED && has_asked(trail->news, origin))
		return;

	PageEvent event = { move, g_strdup(target->id), g_strdup(origin), g_strdup(url), clock_now_ms() };

	g_ptr_array_add(trail->news, g_memdup2(&event, sizeof event));
}

/* The key of a cross-site frame's storage has more after its origin, and so gives NULL. */
static char *origin_of_key(Span storage_key)
{
	g_autofree char *key = json_dup(storage_key);

	return key ? host_canonical_origin(span_of(key)) : NULL;
}

/* `id` is NULL if no request waits. */
static Waiter *waiter_new(const char *id, const char *url)
{
	Waiter waiter = { g_strdup(id), host_origin_of_url(url), g_ptr_array_new_with_free_func(g_free) };

	return g_memdup2(&waiter, sizeof waiter);
}

static void expect(Tracker *tracker, const char *context, Waiter *waiter)
{
	mark_active(tracker, context, waiter->origin);

	LOCKED(&tracker->lock);

	if (!state_has_scope(trail_of(tracker, context)->ready, area_of(waiter->origin)) &&
	    !g_ptr_array_find_with_equal_func(waiter->contexts, context, g_str_equal, NULL))
		g_ptr_array_add(waiter->contexts, g_strdup(context));
}

/* Takes the Waiter. Returns whether it has anything to wait for. */
static bool queue(Tracker *tracker, Waiter *waiter)
{
	if (!waiter->contexts->len) {
		waiter_free(waiter);
		return false;
	}
	g_async_queue_push(tracker->waiters, waiter);
	tracker->alarm(tracker->data);
	return true;
}

/* A document that a service worker answers passes no gate, so its origin is seeded as soon as the worker is
 * known. */
static void on_workers(Tracker *tracker, const Target *target, Span registrations)
{
	JSON_FOR_EACH(registration, registrations) {
		g_autofree char *scope = json_dup(json_get(registration, "scopeURL"));
		Waiter *waiter = waiter_new(NULL, scope);

		if (waiter->origin)
			expect(tracker, target->context, waiter);
		queue(tracker, waiter);
	}
}

static void on_page_event(Tracker *tracker, const Target *target, const CdpEvent *event)
{
	if (json_is(event->method, "ServiceWorker.workerRegistrationUpdated")) {
		on_workers(tracker, target, json_get(event->params, "registrations"));
		cdp_post(tracker->cdp, target->session, "ServiceWorker.disable", NULL);
		return;
	}
	if (json_is(event->method, "Network.requestWillBeSent") ||
	    json_is(event->method, "Network.webSocketFrameSent")) {
		add_news(tracker, target, PAGE_ASKED, target->origin, NULL);
		return;
	}

	Span storage = json_get(event->params, "storageId");
	g_autofree char *origin = span_is(json_get(storage, "isLocalStorage"), "true")
	                                  ? origin_of_key(json_get(storage, "storageKey"))
	                                  : NULL;

	mark_active(tracker, target->context, origin);
}

static void watch(Tracker *tracker, const Target *target)
{
	if (tracker->tabs && target->is_tab)
		tab_storage_prepare(tracker->cdp, target);
	/* Only the default context has a profile, and so workers from before our time. */
	if (target->is_tab && !*target->context && !tracker->knows_workers) {
		cdp_post(tracker->cdp, target->session, "ServiceWorker.enable", NULL);
		tracker->knows_workers = true;
	}
	cdp_post(tracker->cdp, target->session, "DOMStorage.enable", NULL);
	cdp_post(tracker->cdp, target->session, "Network.enable", network_params());
}

void tracker_listen(const Target *target, TargetNews news, const CdpEvent *event, void *data)
{
	Tracker *tracker = data;

	if (news == TARGET_EVENT) {
		on_page_event(tracker, target, event);
		return;
	}
	if (news == TARGET_ATTACHED)
		watch(tracker, target);
	if (!target->is_tab)
		return;
	mark_active(tracker, target->context, target->origin);
	if (news == TARGET_GONE) {
		add_news(tracker, target, PAGE_CLOSED, target->origin, NULL);
		g_hash_table_remove(tracker->requested, target->id);
	}
}

static void see_navigation(Tracker *tracker, const Target *tab, const Passage *passage, const char *origin)
{
	const char *from =
		passage->redirected ? g_hash_table_lookup(tracker->requested, tab->id) : tab->origin;

	add_news(tracker, tab, passage->redirected || passage->referred ? PAGE_WENT : PAGE_SENT, from,
	         passage->url);
	mark_active(tracker, tab->context, tab->origin);
	g_hash_table_insert(tracker->requested, g_strdup(tab->id), g_strdup(origin));
}

/* A request does not name a frame's tab. The frame has its origin's own storage only in a tab of the same
 * site. */
static void expect_frame(Tracker *tracker, Waiter *waiter)
{
	g_autoptr(GPtrArray) all = targets_list(tracker->targets);

	for (guint i = 0; i < all->len; i++) {
		const Target *tab = all->pdata[i];

		if (tab->is_tab &&
		    (same_site(tab->origin, waiter->origin) ||
		     same_site(g_hash_table_lookup(tracker->requested, tab->id), waiter->origin)))
			expect(tracker, tab->context, waiter);
	}
}

static bool holds(const Passage *passage, void *data)
{
	Tracker *tracker = data;
	const Target *target = targets_find(tracker->targets, passage->frame);
	g_autoptr(Waiter) waiter = waiter_new(passage->id, passage->url);
	if (!waiter->origin)
		return false;
	if (target && target->is_tab) {
		see_navigation(tracker, target, passage, waiter->origin);
		expect(tracker, target->context, waiter);
		if (tracker->tabs)
			g_ptr_array_add(waiter->contexts, tab_context(target));
	} else {
		expect_frame(tracker, waiter);
	}
	return queue(tracker, g_steal_pointer(&waiter));
}

/* The event does not name its context, and a needless read does no harm. */
static void on_database_event(const CdpEvent *event, void *data)
{
	if (!json_is(event->method, "Storage.indexedDBContentUpdated") &&
	    !json_is(event->method, "Storage.indexedDBListUpdated"))
		return;

	Tracker *tracker = data;
	g_autofree char *origin = origin_of_key(json_get(event->params, "storageKey"));
	GHashTableIter all;
	Trail *trail;
	LOCKED(&tracker->lock);

	for (g_hash_table_iter_init(&all, tracker->trails);
	     origin && g_hash_table_iter_next(&all, NULL, (void **)&trail);)
		state_put_key(trail->active, &(Entry){ .scope = { KIND_INDEXED_DB, origin } }, 0);
}

bool tracker_start(Tracker *tracker, Targets *targets, GError **error)
{
	tracker->targets = targets;
	cdp_listen(tracker->cdp, on_database_event, tracker);
	tracker->gate = gate_new(tracker->cdp, holds, tracker, error);
	return tracker->gate != NULL;
}

void tracker_stop(Tracker *tracker)
{
	cdp_unlisten(tracker->cdp, tracker);
	g_clear_pointer(&tracker->gate, gate_free);
}

void tracker_serve(Tracker *tracker, SeedFunc seed, void *data)
{
	for (Waiter *waiter; (waiter = g_async_queue_try_pop(tracker->waiters)); waiter_free(waiter)) {
		for (guint i = 0; i < waiter->contexts->len; i++) {
			const char *context = waiter->contexts->pdata[i];

			if (!seed(context, waiter->origin, data) || context_is_tab(context))
				continue;
			g_mutex_lock(&tracker->lock);
			state_add_scope(trail_of(tracker, context)->ready, area_of(waiter->origin));
			g_mutex_unlock(&tracker->lock);
			mark_active(tracker, context, waiter->origin);
		}
		if (waiter->id)
			gate_release(tracker->gate, waiter->id);
	}
}

void tracker_list_active(Tracker *tracker, const char *context, State *areas)
{
	LOCKED(&tracker->lock);
	Trail *trail = trail_of(tracker, context);

	STATE_FOR_EACH_SCOPE(area, trail->active) {
		Deadline lingers = state_find(trail->active, &(Entry){ .scope = *area })->ms;

		state_add_scope(areas, *area);
		if (deadline_passed(lingers))
			state_remove_scope(trail->active, *area);
	}
}

GPtrArray *tracker_take_news(Tracker *tracker, const char *context)
{
	LOCKED(&tracker->lock);

	return g_steal_pointer(&trail_of(tracker, context)->news);
}

void tracker_keep(Tracker *tracker, const char *const *contexts)
{
	LOCKED(&tracker->lock);

	contexts_keep(tracker->trails, contexts);
}
