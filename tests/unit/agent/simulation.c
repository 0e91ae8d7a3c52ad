/* Three runs of the real engine, uplink, journal and merge, under a seeded storm of faults.
 *
 * Each value that a site sets is a new serial number, so any value anywhere can be traced to its making.
 * Threads are simulated by letting other actors take a turn inside each call to a browser or the service. */
#include "cdp-agent/sync/engine.h"
#include "cdp-agent/sync/journal.h"
#include "cdp-agent/sync/report.h"
#include "cdp-agent/sync/uplink.h"
#include "tests/unit/agent/model_browser.h"
#include "tests/unit/agent/model_store.h"
#include "tests/unit/states.h"

#define BATCHES 8
#define STORIES 60
#define TURNS 80
#define RUNS 3
#define CALM_ROUNDS 24
#define QUIET_ROUNDS 4

/* Each site has a cookie and a key. The last key is one that pages answer each change to. */
enum {
	KEYS = 5,
	ECHO_KEY = 4
};
static const char *const sites[] = { "a.test", "b.test" }, *const origins[] = { "https://a.test",
	                                                                        "https://b.test" };

/* The life of one value. */
typedef struct {
	int key;
	gint64 made_at_version;
	gint64 saved_ms;         /* when its run first had it on disk, or 0 */
	gint64 delay_ms;         /* of the commit that stored it */
	gint64 saved_at_version; /* that run's base then */
	bool retired;            /* it has been in the store, and has left it */
	bool logged_out, logout_saved;
} Life;

typedef struct {
	Service service;
	ModelBrowser browser;
	Buffer disk;
	Work *work;
	Engine *engine;
	bool in_engine, in_uplink, dying, echoing;
	int ending[KEYS]; /* the value that the site has just logged out of */
} Run;

static struct {
	GRand *rand;
	int story;
	gint64 now_ms;
	bool stormy, outage;
	unsigned depth, upsets;
	ModelStore store;
	gint64 cleared_at[G_N_ELEMENTS(sites)]; /* versions */
	int stored[KEYS];
	Buffer late; /* a commit that its sender has given up on */
	gint64 late_ms;
	GArray *lives; /* by serial number, from 1 */
	Run runs[RUNS];
} world;

#define assert_story(condition, format, ...)                                                                 \
	assert_that(condition, "story %d: " format, world.story, __VA_ARGS__)

static void take_turn(void);

/* An age is at least 1 ms, so moments closer than that could swap places. */
static gint64 tell_time(void)
{
	return world.now_ms += 3;
}

static int pick(int count)
{
	return g_rand_int_range(world.rand, 0, count);
}

static bool mishap(int percent)
{
	return world.stormy && pick(100) < percent;
}

static Life *life_of(int serial)
{
	return &g_array_index(world.lives, Life, serial);
}

static size_t site_of_key(int key)
{
	return (size_t)key / 2 % G_N_ELEMENTS(sites);
}

static Entry key_entry(int key)
{
	if (key % 2 == 0 && key != ECHO_KEY)
		return (Entry){ .scope = { KIND_COOKIES, sites[site_of_key(key)] },
			        .name = BYTES("sid\xff/") };
	return (Entry){ .scope = { KIND_LOCAL_STORAGE, origins[site_of_key(key)] },
		        .name = span_of(key == ECHO_KEY ? "tick" : "token") };
}

static const Entry *entry_in(const State *state, int key)
{
	Entry wanted = key_entry(key);

	return state_find(state, &wanted);
}

static int value_in(const State *state, int key)
{
	const Entry *entry = entry_in(state, key);

	if (!entry)
		return 0;
	return (int)g_ascii_strtoll(
		(entry->scope.kind == KIND_COOKIES ? json_get(entry->value, "value") : entry->value).data + 1,
		NULL, 10);
}

static int site_sets(Run *run, int key)
{
	Entry entry = key_entry(key);
	Life life = { .key = key, .made_at_version = world.store.history.version };
	int serial = (int)world.lives->len;
	g_autofree char *json =
		entry.scope.kind == KIND_COOKIES
			? g_strdup_printf("{\"name\":\"sid\",\"domain\":\"%s\",\"value\":\"%d\"}",
	                                  entry.scope.name, serial)
			: g_strdup_printf("\"%d\"", serial);

	g_array_append_val(world.lives, life);
	entry.value = span_of(json);
	state_put(run->browser.contents, &entry);
	return serial;
}

static void site_logs_out(Run *run, int key)
{
	Entry entry = key_entry(key);

	run->ending[key] = value_in(run->browser.contents, key);
	life_of(run->ending[key])->logged_out = true;
	/* So is the value that it was rotated from, if no checkpoint has seen that. */
	life_of(value_in(work_mirror(run->work, "")->given, key))->logged_out = true;
	state_remove(run->browser.contents, &entry);
}

/* Holds at every moment. */
static void watch_store(gint64 delay_ms)
{
	for (int key = 0; key < KEYS; key++) {
		int serial = value_in(world.store.state, key);
		Life *life = life_of(serial);

		if (serial == world.stored[key])
			continue;
		life_of(world.stored[key])->retired = true;
		world.stored[key] = serial;
		if (!serial)
			continue;
		assert_story(!life->retired, "value %d came back after it was replaced or deleted", serial);
		assert_story(life->made_at_version >= world.cleared_at[site_of_key(key)],
		             "value %d undid a clear", serial);
		life->delay_ms = delay_ms;
	}
}

static bool save(const Work *work, void *place, GError **error)
{
	Run *run = place;

	if (run->dying)
		return problem_set(error, PROBLEM_INTERNAL, "killed");
	buffer_clear(&run->disk);
	journal_write(&run->disk, work, world.now_ms);
	for (int key = 0; key < KEYS; key++) {
		int serial = value_in(work->ledger.state, key);
		Life *life = life_of(serial);

		if (serial && !life->saved_ms) {
			life->saved_ms = entry_in(work->ledger.state, key)->ms;
			life->saved_at_version = work->ledger.stamp.version;
		}
		if (!serial && run->ending[key] && entry_in(work->ledger.deleted, key))
			life_of(run->ending[key])->logout_saved = true;
		if (serial != run->ending[key])
			run->ending[key] = 0;
	}
	return true;
}

static void let_others_act(int percent)
{
	if (world.depth >= 2 || !mishap(percent))
		return;
	world.depth++;
	take_turn();
	world.depth--;
}

static bool reach_service(Run *run, GError **error)
{
	let_others_act(25);
	return !(run->dying || world.outage || mishap(8)) ||
	       problem_set(error, PROBLEM_SERVICE_UNAVAILABLE, "no answer");
}

static bool get_snapshot(Service *service, const char *etag, Snapshot **snapshot, GError **error)
{
	if (!reach_service((Run *)service, error))
		return false;

	g_autoptr(Snapshot) reply = model_store_snapshot(&world.store, etag);

	if (!reach_service((Run *)service, error))
		return false;
	*snapshot = g_steal_pointer(&reply);
	return true;
}

static Snapshot *apply_commit(Span body, gint64 sent_ms, GError **error)
{
	Snapshot *reply = model_store_commit(&world.store, body, world.now_ms, error);

	watch_store(world.now_ms - sent_ms);
	return reply;
}

static void deliver_late_commit(void)
{
	G_GNUC_UNUSED g_autoptr(Snapshot) unheard =
		world.late.len ? apply_commit(buffer_span(&world.late), world.late_ms, NULL) : NULL;

	buffer_clear(&world.late);
}

static Snapshot *post_commit(Service *service, Span body, char **host, GError **error)
{
	gint64 sent_ms = world.now_ms;
	g_autoptr(GError) refusal = NULL;

	if (!reach_service((Run *)service, error)) {
		if (!world.late.len && pick(2)) {
			buffer_add(&world.late, body);
			world.late_ms = sent_ms;
		}
		return NULL;
	}

	g_autoptr(Snapshot) reply = apply_commit(body, sent_ms, &refusal);

	if (!reach_service((Run *)service, error))
		return NULL;
	if (refusal)
		g_propagate_error(error, g_steal_pointer(&refusal));
	return g_steal_pointer(&reply);
}

static bool browser_interlude(ModelBrowser *model)
{
	let_others_act(4);

	bool times_out = mishap(1);

	world.upsets += times_out;
	return !((Run *)model->data)->dying && !times_out;
}

static void answer_write(ModelBrowser *model, const State *puts)
{
	Run *run = model->data;

	if (run->echoing && entry_in(puts, ECHO_KEY))
		site_sets(run, ECHO_KEY);
}

static void start_agent(Run *run)
{
	g_autoptr(GError) error = NULL;

	run->work = work_new();
	run->work->now_ms = tell_time;
	run->work->store = save;
	run->work->place = run;
	run->dying = false;
	if (run->disk.len) {
		journal_read(buffer_span(&run->disk), journal_saved_ms(buffer_span(&run->disk), 0), run->work,
		             &error);
	} else {
		g_autoptr(Snapshot) first = model_store_snapshot(&world.store, NULL);

		ledger_take_snapshot(&run->work->ledger, first, false, tell_time());
		save(run->work, run, &error);
	}
	assert_no_error(error);
	run->engine = engine_new(run->work, &run->browser.browser, (EngineOptions){ .watched = true });
}

static void stop_agent(Run *run)
{
	engine_free(run->engine);
	work_free(run->work);
}

static void revive(Run *run)
{
	if (!run->dying || run->in_engine || run->in_uplink)
		return;
	stop_agent(run);
	start_agent(run);
}

/* With an origin, a tab goes there first. */
static bool checkpoint(Run *run, const char *origin)
{
	if (run->in_engine)
		return false;
	run->in_engine = true;

	bool synced = engine_sync(run->engine, NULL, REACH_OPEN, &(Outcome){ 0 }, NULL);

	if (synced && origin) {
		Area area = { KIND_LOCAL_STORAGE, origin };

		/* A page does not outlive its browser. */
		unsigned upsets = world.upsets;

		synced =
			engine_seed(run->engine, "", origin, &(Outcome){ 0 }, NULL) && upsets == world.upsets;
		if (synced)
			state_add_scope(run->browser.visited, area);
	}
	synced = work_save(run->work, NULL) && synced;
	run->in_engine = false;
	return synced;
}

static void exchange(Run *run)
{
	if (run->in_uplink)
		return;
	run->in_uplink = true;
	uplink_exchange(run->work, &run->service, &(bool){ false }, NULL);
	run->in_uplink = false;
}

static void use_site(Run *run, int key)
{
	unsigned upsets = world.upsets;

	if (!checkpoint(run, origins[site_of_key(key)]))
		return;
	model_browser_ask(&run->browser, origins[site_of_key(key)]);
	if (pick(4) == 0 && value_in(run->browser.contents, key)) {
		site_logs_out(run, key);
		checkpoint(run, NULL);
		return;
	}

	gint64 wipes = run->work->ledger.wipes;
	bool in_step = work_mirror(run->work, "")->wipes == wipes;
	int serial = site_sets(run, key);

	if (pick(4) && checkpoint(run, NULL) && world.upsets == upsets && in_step &&
	    run->work->ledger.wipes == wipes)
		assert_story(life_of(serial)->saved_ms, "an undisturbed checkpoint missed value %d", serial);
}

static void clear_store(int extent)
{
	model_store_delete(&world.store, (size_t)extent < G_N_ELEMENTS(sites) ? sites[extent] : NULL);
	for (size_t site = 0; site < G_N_ELEMENTS(sites); site++)
		if ((size_t)extent == site || (size_t)extent >= G_N_ELEMENTS(sites))
			world.cleared_at[site] = world.store.history.version;
	watch_store(0);
}

static void upset(Run *run)
{
	int kind = pick(7);

	world.upsets++;
	if (kind < 2)
		model_browser_restart(&run->browser, kind);
	else if (kind == 2)
		model_browser_lose_cookies(&run->browser);
	else if (kind < 5)
		run->dying = true;
	else if (kind == 5)
		world.outage = !world.outage && pick(2);
	else
		clear_store(pick(3));
}

static void take_turn(void)
{
	Run *run = &world.runs[pick(RUNS)];
	int roll = pick(100);

	world.now_ms += pick(300);
	revive(run);
	if (roll < 30)
		use_site(run, pick(KEYS));
	else if (roll < 62)
		exchange(run);
	else if (roll < 78)
		checkpoint(run, NULL);
	else if (roll < 82)
		model_browser_flush(&run->browser);
	else if (roll < 86)
		deliver_late_commit();
	else if (roll < 89)
		world.outage = false;
	else
		upset(run);
}

static void calm_down(void)
{
	gint64 version = 0;

	world.stormy = world.outage = false;
	deliver_late_commit();
	world.now_ms += 60000;
	for (int round = 0; round < CALM_ROUNDS; round++) {
		if (round == CALM_ROUNDS - QUIET_ROUNDS)
			version = world.store.history.version;
		for (Run *run = world.runs; run < world.runs + RUNS; run++) {
			world.now_ms += 100;
			revive(run);
			exchange(run);
			for (size_t site = 0; site < G_N_ELEMENTS(sites); site++)
				assert_story(checkpoint(run, origins[site]), "round %d failed with no fault",
				             round);
		}
	}
	assert_story(world.store.history.version == version,
	             "the commits went on past version %" G_GINT64_FORMAT, version);
}

/* An age is as of when its commit was sent, so a commit's time on the way makes its changes seem that much
 * newer. */
static bool seemed_older(const Life *life)
{
	ARRAY_FOR_EACH(const Life, other, world.lives)
		if (other != life && other->key == life->key &&
		    other->saved_ms + other->delay_ms >= life->saved_ms && other->delay_ms)
			return true;
	return false;
}

static void judge_key(int key)
{
	int stored = value_in(world.store.state, key), newest = 0;

	for (int serial = 1; serial < (int)world.lives->len; serial++)
		if (life_of(serial)->key == key && life_of(serial)->saved_ms > life_of(newest)->saved_ms &&
		    life_of(serial)->saved_at_version >= world.cleared_at[site_of_key(key)])
			newest = serial;
	assert_story(!newest || stored == newest || life_of(newest)->logged_out ||
	                     seemed_older(life_of(newest)),
	             "value %d was lost, and the store has %d", newest, stored);
	assert_story(!stored || !life_of(stored)->logout_saved, "the logout of value %d was lost", stored);

	/* A reused profile may keep a leftover, which is reported and goes nowhere. */
	for (Run *run = world.runs; run < world.runs + RUNS; run++) {
		int held = value_in(run->browser.contents, key);

		assert_story(held == stored || (!stored && work_mirror(run->work, "")->reused),
		             "a browser has value %d, and the store %d", held, stored);
		assert_story(!held || life_of(held)->made_at_version >= world.cleared_at[site_of_key(key)],
		             "a browser kept value %d through a clear", held);
		assert_story(!report_unsent(run->work), "%zu changes were never sent",
		             report_unsent(run->work));
	}
}

static void tell_story(int story, guint32 seed)
{
	memset(&world, 0, sizeof world);
	world.story = story;
	world.rand = g_rand_new_with_seed(seed + (guint32)story);
	world.now_ms = 1000;
	world.lives = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Life)), 1);
	model_store_init(&world.store);
	for (Run *run = world.runs; run < world.runs + RUNS; run++) {
		run->service = (Service){ get_snapshot, post_commit, NULL };
		run->echoing = pick(3);
		model_browser_init(&run->browser);
		run->browser.interlude = browser_interlude;
		run->browser.after_write = answer_write;
		run->browser.data = run;
		start_agent(run);
	}
	world.stormy = true;
	for (int turn = pick(TURNS); turn >= 0; turn--)
		take_turn();
	calm_down();
	for (int key = 0; key < ECHO_KEY; key++)
		judge_key(key);
	for (Run *run = world.runs; run < world.runs + RUNS; run++) {
		stop_agent(run);
		model_browser_clear(&run->browser);
		buffer_clear(&run->disk);
	}
	model_store_clear(&world.store);
	g_array_unref(world.lives);
	g_rand_free(world.rand);
}

TEST_TIMES(no_login_is_lost_no_clear_undone_and_the_commits_stop, BATCHES)
{
	g_autoptr(GRand) rand = unit_rand();
	guint32 seed = g_rand_int(rand);

	for (int story = row * STORIES; story < (row + 1) * STORIES; story++)
		tell_story(story, seed);
}
