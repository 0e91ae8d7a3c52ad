#include "cdp-agent/sync/chromium.h"

#include "cdp-agent/sync/jar.h"
#include "cdp-agent/sync/survey.h"
#include "cdp-agent/sync/vault.h"

#define REDIAL_US 50000

/* How long a tab has to list its frames. A tracked browser has told of them already. */
#define PATIENCE_MS 500
#define TRACKED_PATIENCE_MS 100

/* A checkpoint reads where a tab is, where it came from, and perhaps a sign-in in between. */
#define TRACKED_PAGES 3

/* A network service that has died is still listed for a moment. */
#define DEATH_NOTICE_US 100000

struct Chromium {
	Browser browser;
	Cdp *cdp;
	Targets *targets;
	Tracker *tracker;
	TrackerAlarm alarm;
	void *data;
	GHashTable *vaults;    /* by context */
	GHashTable *witnesses; /* from the last survey; see survey.h */
	char *surveyed;        /* its context */
};

static void list_processes(Span processes, const char *type, char *pids, size_t size)
{
	*pids = '\0';
	JSON_FOR_EACH(process, processes)
		if (json_is(json_get(process, "type"), type))
			g_snprintf(pids + strlen(pids), size - strlen(pids), "%.0f ",
			           json_number(json_get(process, "id"), 0));
	g_strchomp(pids);
}

static bool get_fingerprint(Browser *browser, Fingerprint *fingerprint, GError **error)
{
	Chromium *chromium = (Chromium *)browser;
	g_autoptr(CdpCall) call = cdp_call(chromium->cdp, NULL, "SystemInfo.getProcessInfo", NULL, error);

	if (!call)
		return false;

	/* A proxy may hide the GUID in the path, or put a secret there. */
	g_autofree char *names =
		g_strconcat(cdp_path(chromium->cdp), " ", targets_default_id(chromium->targets), NULL);
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, names, -1);
	Span processes = cdp_result(call, "processInfo");

	g_strlcpy(fingerprint->instance, hash, sizeof fingerprint->instance);
	list_processes(processes, "network.mojom.NetworkService", fingerprint->cookies,
	               sizeof fingerprint->cookies);
	list_processes(processes, "storage.mojom.StorageService", fingerprint->storage,
	               sizeof fingerprint->storage);
	return true;
}

static gboolean is_gone(void *context, void *vault, void *contexts)
{
	return !g_strv_contains(contexts, context);
}

static GStrv list_contexts(Browser *browser, GError **error)
{
	Chromium *chromium = (Chromium *)browser;

	if (!chromium->tracker)
		return g_strdupv((char *[]){ CONTEXT_DEFAULT, NULL });

	GStrv contexts = targets_contexts(chromium->targets, error);

	if (contexts) {
		g_hash_table_foreach_remove(chromium->vaults, is_gone, contexts);
		tracker_keep(chromium->tracker, (const char *const *)contexts);
	}
	return contexts;
}

static void survey(Browser *browser, const char *context, Reach reach, State *areas)
{
	Chromium *chromium = (Chromium *)browser;
	GHashTableIter all;
	const char *origin;

	g_clear_pointer(&chromium->witnesses, g_hash_table_unref);
	if (reach >= REACH_ACTIVE && chromium->tracker)
		tracker_list_active(chromium->tracker, context, areas);

	StateWalk listed = state_walk(areas);

	if (reach < REACH_OPEN && !state_next_scope(&listed))
		return;
	g_free(chromium->surveyed);
	chromium->surveyed = g_strdup(context);
	chromium->witnesses = survey_origins(chromium->cdp, chromium->targets, context, reach == REACH_ALL,
	                                     chromium->tracker ? TRACKED_PATIENCE_MS : PATIENCE_MS);
	g_hash_table_iter_init(&all, chromium->witnesses);
	while (reach >= REACH_OPEN && g_hash_table_iter_next(&all, (void **)&origin, NULL))
		state_add_scope(areas, (Area){ KIND_LOCAL_STORAGE, origin });
}

static GPtrArray *take_news(Browser *browser, const char *context)
{
	Chromium *chromium = (Chromium *)browser;

	return chromium->tracker ? tracker_take_news(chromium->tracker, context) : NULL;
}

static Vault *vault_of(Chromium *chromium, const char *context)
{
	if (!g_hash_table_contains(chromium->vaults, context))
		g_hash_table_insert(chromium->vaults, g_strdup(context),
		                    vault_new(chromium->cdp, chromium->targets, context,
		                              chromium->tracker ? TRACKED_PAGES : 1));
	return g_hash_table_lookup(chromium->vaults, context);
}

static bool read_jar(Chromium *chromium, const char *context, const State *expected, State *into,
                     GError **error)
{
	StateWalk cookies = state_walk_in(expected, AREA_JAR);
	bool read = jar_read(chromium->cdp, context, into, error);

	/* Every cookie gone is a logout, or a crash that the next fingerprint has to show. */
	if (!state_count(into) && state_next(&cookies) && cdp_is_open(chromium->cdp))
		g_usleep(DEATH_NOTICE_US);
	return read;
}

static bool read_area(Browser *browser, const char *context, Area area, const State *expected, State *into,
                      GError **error)
{
	Chromium *chromium = (Chromium *)browser;

	if (area.kind == KIND_COOKIES)
		return read_jar(chromium, context, expected, into, error);

	bool surveyed = chromium->witnesses && g_str_equal(chromium->surveyed, context);

	return vault_read(vault_of(chromium, context), area,
	                  surveyed ? g_hash_table_lookup(chromium->witnesses, area.name) : NULL, expected,
	                  into, error);
}

static bool write_area(Browser *browser, const char *context, Area area, const State *removals,
                       const State *puts, State *into, GError **error)
{
	Chromium *chromium = (Chromium *)browser;

	if (area.kind == KIND_COOKIES)
		return jar_write(chromium->cdp, context, removals, puts, error) &&
		       read_jar(chromium, context, puts, into, error);
	return vault_write(vault_of(chromium, context), area, removals, puts, into, error);
}

static void on_event(const CdpEvent *event, void *data)
{
	const Chromium *chromium = data;

	if (!event->method.data)
		chromium->alarm(chromium->data);
}

Chromium *chromium_connect(GUri *address, TrackerAlarm alarm, void *data, GError **error)
{
	Cdp *cdp = cdp_connect(address, error);

	if (!cdp)
		return NULL;

	g_autoptr(Chromium) chromium = g_new(Chromium, 1);

	*chromium = (Chromium){
		.browser = { get_fingerprint, list_contexts, survey, take_news, read_area, write_area },
		.cdp = cdp,
		.alarm = alarm,
		.data = data,
		.vaults = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)vault_free)
	};
	if (alarm) {
		chromium->tracker = tracker_new(cdp, alarm, data);
		cdp_listen(cdp, on_event, chromium);
	}
	chromium->targets = targets_new(cdp, alarm ? tracker_listen : NULL, chromium->tracker, error);
	if (!chromium->targets || (alarm && !tracker_start(chromium->tracker, chromium->targets, error)))
		return NULL;
	return g_steal_pointer(&chromium);
}

Chromium *chromium_await(GUri *address, Deadline deadline, TrackerAlarm alarm, void *data, GError **error)
{
	for (;; g_usleep(REDIAL_US)) {
		bool last = deadline_passed(deadline);
		Chromium *chromium = chromium_connect(address, alarm, data, last ? error : NULL);

		if (chromium || last)
			return chromium;
	}
}

void chromium_free(Chromium *chromium)
{
	if (chromium->tracker)
		tracker_stop(chromium->tracker);
	g_hash_table_unref(chromium->vaults);
	g_clear_pointer(&chromium->targets, targets_free);
	cdp_unlisten(chromium->cdp, chromium);
	cdp_free(chromium->cdp);
	g_clear_pointer(&chromium->tracker, tracker_free);
	g_clear_pointer(&chromium->witnesses, g_hash_table_unref);
	g_free(chromium->surveyed);
	g_free(chromium);
}

bool chromium_is_open(Chromium *chromium)
{
	return cdp_is_open(chromium->cdp);
}

Browser *chromium_browser(Chromium *chromium)
{
	return &chromium->browser;
}

Tracker *chromium_tracker(Chromium *chromium)
{
	return chromium->tracker;
}
