#include "cdp-agent/sync/chromium.h"

#include "cdp-agent/sync/jar.h"
#include "cdp-agent/sync/survey.h"
#include "cdp-agent/sync/tab_storage.h"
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
	ChromiumOptions options;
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

/* Whether one of the browser's own counters has counted a value from `low` to `high`. */
static bool has_counted(Cdp *cdp, const char *name, int low, int high)
{
	g_autoptr(CdpCall) call = cdp_call(cdp, NULL, "Browser.getHistogram",
	                                   jsonc_object("name", jsonc_string(name), NULL), NULL);

	JSON_FOR_EACH(bucket, call ? json_get(cdp_result(call, "histogram"), "buckets") : SPAN_NONE)
		if (json_number(json_get(bucket, "low"), -1) >= low &&
		    json_number(json_get(bucket, "low"), -1) <= high)
			return true;
	return false;
}

/* CDP has no list of the origins that hold storage, and these counters are its only sign of a past: a history
 * file that was there at the start, and a tab that has loaded http (1) or https (2). */
static bool has_past(Browser *browser)
{
	Cdp *cdp = ((Chromium *)browser)->cdp;

	return has_counted(cdp, "History.DatabaseVersion", 0, G_MAXINT) ||
	       has_counted(cdp, "Navigation.MainFrameScheme2", 1, 2);
}

static bool follows(const Chromium *chromium, const char *context)
{
	return !chromium->options.follows || chromium->options.follows(context, chromium->options.data);
}

static GStrv list_contexts(Browser *browser, GError **error)
{
	Chromium *chromium = (Chromium *)browser;
	g_auto(GStrv) real = chromium->tracker ? targets_contexts(chromium->targets, error)
	                                       : g_strdupv((char *[]){ CONTEXT_DEFAULT, NULL });
	g_autoptr(GPtrArray) all = targets_list(chromium->targets);
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	if (!real)
		return NULL;
	for (char **context = real; *context; context++)
		if (follows(chromium, *context))
			g_strv_builder_add(builder, *context);
	for (guint i = 0; chromium->options.carriage.session_storage && i < all->len; i++) {
		const Target *target = all->pdata[i];
		g_autofree char *name = tab_context(target);

		if (target->is_tab && g_strv_contains((const char *const *)real, target->context) &&
		    follows(chromium, target->context))
			g_strv_builder_add(builder, name);
	}

	GStrv contexts = g_strv_builder_end(builder);

	contexts_keep(chromium->vaults, (const char *const *)contexts);
	if (chromium->tracker)
		tracker_keep(chromium->tracker, (const char *const *)contexts);
	return contexts;
}

static bool carries(Browser *browser, const char *context, Kind kind)
{
	if (context_is_tab(context) || kind == KIND_SESSION_STORAGE)
		return context_is_tab(context) && kind == KIND_SESSION_STORAGE;
	return kind != KIND_INDEXED_DB || ((Chromium *)browser)->options.carriage.database_max_bytes > 0;
}

static Vault *vault_of(Chromium *chromium, const char *context)
{
	if (!g_hash_table_contains(chromium->vaults, context))
		g_hash_table_insert(chromium->vaults, g_strdup(context),
		                    vault_new(chromium->cdp, chromium->targets, context,
		                              chromium->tracker ? TRACKED_PAGES : 1));
	return g_hash_table_lookup(chromium->vaults, context);
}

/* Where the browser tells of changes to IndexedDB, there is no need to look. */
static void add_databases(Chromium *chromium, const char *context, State *areas)
{
	STATE_FOR_EACH_SCOPE(area, areas) {
		Area databases = { KIND_INDEXED_DB, area->name };

		if (area->kind == KIND_LOCAL_STORAGE &&
		    !vault_watches(vault_of(chromium, context), databases))
			state_add_scope(areas, databases);
	}
}

static void survey(Browser *browser, const char *context, Reach reach, State *areas)
{
	Chromium *chromium = (Chromium *)browser;
	GHashTableIter all;
	const char *origin;

	g_clear_pointer(&chromium->witnesses, g_hash_table_unref);
	if (context_is_tab(context)) {
		tab_storage_survey(chromium->targets, context, areas);
		return;
	}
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
	if (carries(browser, context, KIND_INDEXED_DB))
		add_databases(chromium, context, areas);
}

static GPtrArray *take_news(Browser *browser, const char *context)
{
	Chromium *chromium = (Chromium *)browser;

	return chromium->tracker ? tracker_take_news(chromium->tracker, context) : NULL;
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

static const char *witness_of(const Chromium *chromium, const char *context, Area area)
{
	return chromium->witnesses && g_str_equal(chromium->surveyed, context)
	               ? g_hash_table_lookup(chromium->witnesses, area.name)
	               : NULL;
}

static bool sync_databases(Chromium *chromium, const char *context, Area area, const State *removals,
                           const State *puts, State *into, GError **error)
{
	return vault_sync_databases(vault_of(chromium, context), area, removals, puts,
	                            chromium->options.carriage.database_max_bytes, into, error);
}

static bool read_databases(Chromium *chromium, const char *context, Area area, const State *expected,
                           State *into, GError **error)
{
	Vault *vault = vault_of(chromium, context);
	StateWalk known = state_walk_in(expected, area);

	if (chromium->tracker)
		vault_watch(vault, area);

	/* The browser's count of bytes is not trusted to show a deletion. */
	return (!state_next(&known) &&
	        vault_lacks_databases(vault, area, witness_of(chromium, context, area))) ||
	       sync_databases(chromium, context, area, NULL, NULL, into, error);
}

static bool read_area(Browser *browser, const char *context, Area area, const State *expected, State *into,
                      GError **error)
{
	Chromium *chromium = (Chromium *)browser;

	switch (area.kind) {
	case KIND_COOKIES:
		return read_jar(chromium, context, expected, into, error);
	case KIND_SESSION_STORAGE:
		return tab_storage_sync(chromium->cdp, chromium->targets, context, area, NULL, NULL, into,
		                        error);
	case KIND_INDEXED_DB:
		return read_databases(chromium, context, area, expected, into, error);
	default:
		return vault_read(vault_of(chromium, context), area, witness_of(chromium, context, area),
		                  expected, into, error);
	}
}

static bool write_area(Browser *browser, const char *context, Area area, const State *removals,
                       const State *puts, State *into, GError **error)
{
	Chromium *chromium = (Chromium *)browser;

	switch (area.kind) {
	case KIND_COOKIES:
		return jar_write(chromium->cdp, context, removals, puts, error) &&
		       read_jar(chromium, context, puts, into, error);
	case KIND_SESSION_STORAGE:
		return tab_storage_sync(chromium->cdp, chromium->targets, context, area, removals, puts, into,
		                        error);
	case KIND_INDEXED_DB:
		return sync_databases(chromium, context, area, removals, puts, into, error);
	default:
		return vault_write(vault_of(chromium, context), area, removals, puts, into, error);
	}
}

static void preload(Browser *browser, const char *context, Area area, const State *puts)
{
	Chromium *chromium = (Chromium *)browser;

	tab_storage_preload(chromium->cdp, chromium->targets, context, area, puts);
}

static void on_event(const CdpEvent *event, void *data)
{
	const Chromium *chromium = data;

	if (!event->method.data)
		chromium->options.alarm(chromium->options.data);
}

Chromium *chromium_connect(GUri *address, ChromiumOptions options, GError **error)
{
	Cdp *cdp = cdp_connect(address, error);

	return cdp ? chromium_new(cdp, options, error) : NULL;
}

Chromium *chromium_new(Cdp *cdp, ChromiumOptions options, GError **error)
{
	g_autoptr(Chromium) chromium = g_new(Chromium, 1);

	*chromium = (Chromium){ .browser = { get_fingerprint, has_past, list_contexts, carries, survey,
		                             take_news, read_area, write_area, preload },
		                .cdp = cdp,
		                .options = options,
		                .vaults = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
		                                                (GDestroyNotify)vault_free) };
	if (options.alarm) {
		chromium->tracker =
			tracker_new(cdp, options.carriage.session_storage, options.alarm, options.data);
		cdp_listen(cdp, on_event, chromium);
	}
	chromium->targets = targets_new(cdp, options.alarm ? tracker_listen : NULL, chromium->tracker, error);
	if (!chromium->targets ||
	    (options.alarm && !tracker_start(chromium->tracker, chromium->targets, error)))
		return NULL;
	return g_steal_pointer(&chromium);
}

Chromium *chromium_await(GUri *address, Deadline deadline, ChromiumOptions options, GError **error)
{
	for (;; g_usleep(REDIAL_US)) {
		bool last = deadline_passed(deadline);
		Chromium *chromium = chromium_connect(address, options, last ? error : NULL);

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
	cdp_close(chromium->cdp);
	g_clear_pointer(&chromium->tracker, tracker_free);
	g_clear_pointer(&chromium->witnesses, g_hash_table_unref);
	g_free(chromium->surveyed);
	g_free(chromium);
}

bool chromium_is_open(Chromium *chromium)
{
	return cdp_is_open(chromium->cdp);
}

Cdp *chromium_cdp(Chromium *chromium)
{
	return chromium->cdp;
}

Browser *chromium_browser(Chromium *chromium)
{
	return &chromium->browser;
}

Tracker *chromium_tracker(Chromium *chromium)
{
	return chromium->tracker;
}
