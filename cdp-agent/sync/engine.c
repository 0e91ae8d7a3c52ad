#include "cdp-agent/sync/engine.h"

#include "cdp-agent/sync/echo.h"
#include "cdp-agent/sync/notes.h"
#include "cdp-agent/sync/signin.h"

#define MAX_TRIES 4

/* An origin that could not be reached is left alone for this long, except by an export. */
#define REST_MS 10000

/* What the engine keeps for a context beside its mirror. */
typedef struct {
	Mirror *mirror;
	SignIns *signins;
	Echoes *echoes;
	State *todo;    /* storage areas to read */
	State *resting; /* a nameless entry for each area that failed, with the time */
	bool decided;   /* about its leftovers */
} Context;

struct Engine {
	Work *work;
	Browser *browser;
	EngineOptions options;
	GHashTable *contexts; /* by name */
	bool opening;         /* this step is the first in this browser */
	Fingerprint latest;   /* the last that was taken, which is slow in a browser with many processes */
};

/* How a part of a step ended. */
typedef enum {
	STEP_DONE,
	STEP_STALE, /* the browser lost something, or the store was cleared, so the step starts again */
	STEP_FAILED
} Step;

static void context_free(void *data)
{
	Context *context = data;

	signins_free(context->signins);
	echoes_free(context->echoes);
	state_free(context->todo);
	state_free(context->resting);
	g_free(context);
}

Engine *engine_new(Work *work, Browser *browser, EngineOptions options)
{
	Engine *engine = g_new(Engine, 1);

	*engine = (Engine){ work, browser, options,
		            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, context_free),
		            .opening = false };
	return engine;
}

void engine_free(Engine *engine)
{
	g_hash_table_unref(engine->contexts);
	g_free(engine);
}

static bool carries(const Engine *engine, const Context *context, Kind kind)
{
	return engine->browser->carries(engine->browser, context->mirror->context, kind);
}

static Context *find_context(Engine *engine, const char *name)
{
	Context *context = g_hash_table_lookup(engine->contexts, name);

	if (context)
		return context;

	LOCKED(&engine->work->lock);

	context = g_new(Context, 1);
	*context = (Context){
		work_mirror(engine->work, name), signins_new(), echoes_new(), state_new(), state_new(), false
	};
	context->mirror->is_fleeting =
		engine->options.owns_contexts && *name && carries(engine, context, KIND_COOKIES);
	g_hash_table_insert(engine->contexts, g_strdup(name), context);
	return context;
}

static Step check_fingerprint(Engine *engine, const Context *context, GError **error)
{
	const Fingerprint *known = &context->mirror->fingerprint;
	Fingerprint *now = &engine->latest;

	if (!engine->browser->fingerprint(engine->browser, now, error))
		return STEP_FAILED;
	return g_str_equal(now->instance, known->instance) && g_str_equal(now->cookies, known->cookies) &&
	                       g_str_equal(now->storage, known->storage)
	               ? STEP_DONE
	               : STEP_STALE;
}

static void hear_news(Engine *engine, Context *context)
{
	g_autoptr(GPtrArray) news = engine->browser->news(engine->browser, context->mirror->context);

	for (guint i = 0; news && i < news->len; i++) {
		signins_see_page(context->signins, news->pdata[i]);
		echoes_see_page(context->echoes, news->pdata[i]);
	}
}

static State *list_held(Context *context, gint64 now_ms)
{
	State *held = state_new();

	signins_list_held(context->signins, now_ms, held);
	echoes_list_held(context->echoes, held);
	return held;
}

/* Takes in a read, and plans the write. Fails if a clear has come in between. */
static bool take_read(Engine *engine, Context *context, Area area, State *fresh, State *removals, State *puts,
                      Outcome *outcome)
{
	Work *work = engine->work;
	g_autoptr(State) notes = state_new(), changed = state_new();
	Intake intake = {
		&work->ledger, engine->options.leftovers, engine->options.watched, work->now_ms(), notes,
		changed
	};

	hear_news(engine, context);

	LOCKED(&work->lock);

	if (area.kind != KIND_COOKIES && context->mirror->wipes != work->ledger.wipes)
		return false;
	work->unsaved |= mirror_absorb(context->mirror, area, fresh, &intake);
	notes_withdraw_unreadable(work->notes, area);
	outcome->changes += state_count(changed);
	signins_see_changes(context->signins, changed, intake.now_ms);
	echoes_see_changes(context->echoes, changed, intake.now_ms, notes);
	work_note(work, notes, outcome->notes);
	if (!carries(engine, context, area.kind))
		return true;

	g_autoptr(State) held = list_held(context, intake.now_ms);

	mirror_plan(context->mirror, area, work->ledger.state, held, intake.now_ms, removals, puts);
	mirror_offer(context->mirror, puts);
	return true;
}

/* An area that the files do not show as met is met afresh after a crash, so it needs no record of the offer.
 */
static bool save_offer(Work *work, GError **error)
{
	LOCKED(&work->lock);

	work->unsaved = true;
	return work_save(work, error);
}

static void take_read_back(Engine *engine, Context *context, Area area, const State *removals,
                           const State *puts, State *back, Outcome *outcome)
{
	g_autoptr(State) notes = state_new();
	LOCKED(&engine->work->lock);

	mirror_settle(context->mirror, area, removals, puts, back, notes);
	work_note(engine->work, notes, outcome->notes);
	engine->work->unsaved = true;
}

/* Nothing that was read counts until the browser is known to be the same. After that, a failure for the jar
 * is the step's, and one for an origin is that origin's alone. */
static Step judge(Engine *engine, Context *context, Area area, GError **failure, Outcome *outcome,
                  GError **error)
{
	Step step = check_fingerprint(engine, context, error);

	if (step != STEP_DONE || !*failure || g_error_matches(*failure, PROBLEM, PROBLEM_NOT_FOUND))
		return step;
	if (area.kind == KIND_COOKIES) {
		g_propagate_error(error, g_error_copy(*failure));
		return STEP_FAILED;
	}

	g_autoptr(State) notes = state_new();
	LOCKED(&engine->work->lock);

	notes_add(notes, &(Entry){ .scope = area }, NOTE_UNREADABLE);
	work_note(engine->work, notes, outcome->notes);
	state_put_key(context->resting, &(Entry){ .scope = area }, engine->work->now_ms());
	return STEP_DONE;
}

static Step sync_area(Engine *engine, Context *context, Area area, bool known_empty, Outcome *outcome,
                      GError **error)
{
	Browser *browser = engine->browser;
	const Mirror *mirror = context->mirror;
	g_autoptr(State) fresh = state_new(), removals = state_new(), puts = state_new(), back = state_new();
	g_autoptr(GError) failure = NULL;
	bool met = mirror_has_met(mirror, area);

	if (!known_empty && carries(engine, context, area.kind))
		browser->read(browser, mirror->context, area, mirror->seen, fresh, &failure);

	Step step = judge(engine, context, area, &failure, outcome, error);

	if (step != STEP_DONE || failure)
		return step;
	if (!take_read(engine, context, area, fresh, removals, puts, outcome))
		return STEP_STALE;
	if (!state_count(removals) && !state_count(puts))
		return STEP_DONE;
	if (met && state_count(puts) && !mirror->is_fleeting && !save_offer(engine->work, error))
		return STEP_FAILED;
	browser->write(browser, mirror->context, area, removals, puts, back, &failure);
	step = judge(engine, context, area, &failure, outcome, error);
	if (step != STEP_DONE || failure)
		return step;
	take_read_back(engine, context, area, removals, puts, back, outcome);
	if (met) {
		echoes_see_applied(context->echoes, removals, engine->work->now_ms());
		echoes_see_applied(context->echoes, puts, engine->work->now_ms());
	}
	return STEP_DONE;
}

/* Follows the browser's fingerprint. In a new browser, and after a clear, what is found in it is a leftover.
 */
static Step begin(Engine *engine, Context *context, Outcome *outcome, GError **error)
{
	Work *work = engine->work;
	Mirror *mirror = context->mirror;
	Fingerprint *fingerprint = &engine->latest;

	/* One that is out of date does no harm: that shows after the first read, and the step starts again.
	 */
	if (!*fingerprint->instance && !engine->browser->fingerprint(engine->browser, fingerprint, error))
		return STEP_FAILED;
	g_mutex_lock(&work->lock);

	bool another = !g_str_equal(mirror->fingerprint.instance, fingerprint->instance),
	     wiped = mirror->wipes != work->ledger.wipes;

	g_mutex_unlock(&work->lock);
	if (another || wiped)
		engine->browser->survey(engine->browser, mirror->context, REACH_ALL, context->todo);

	/* Unwatched, leftovers at an origin that is neither stored nor in a tab cannot be seen in time. */
	bool used = another && !*mirror->context && !engine->options.watched &&
	            engine->options.leftovers != LEFTOVERS_ADOPT &&
	            engine->browser->has_past(engine->browser);

	LOCKED(&work->lock);

	bool is_tab = !carries(engine, context, KIND_COOKIES);

	mirror_follow(mirror, fingerprint);
	mirror->reused |= used;
	engine->opening |= another && !*mirror->context;
	outcome->injected |= !mirror->jar_met && !is_tab;

	/* A tab that is opened later is the task's, with all that it holds. */
	another &= !is_tab || engine->opening;
	STATE_FOR_EACH_SCOPE(area, context->resting)
		if (another)
			state_remove_scope(context->resting, *area);
	STATE_FOR_EACH_SCOPE(area, context->todo)
		if (another || ledger_wiped_since(&work->ledger, mirror->wipes, *area))
			mirror_expect(mirror, *area);
	return STEP_DONE;
}

static bool is_behind(Engine *engine, Context *context, Area area, const State *held, gint64 now_ms)
{
	g_autoptr(State) writes = state_new_view();

	mirror_plan(context->mirror, area, engine->work->ledger.state, held, now_ms, writes, writes);
	return state_count(writes) > 0;
}

/* Adds the areas that need a step, whether or not anything has happened in them. */
static void list_chores(Engine *engine, Context *context, Reach reach)
{
	Mirror *mirror = context->mirror;
	gint64 now_ms = engine->work->now_ms();
	g_autoptr(State) held = list_held(context, now_ms);
	LOCKED(&engine->work->lock);

	STATE_FOR_EACH_SCOPE(area, engine->work->ledger.state)
		if (!engine->options.watched && area->kind != KIND_COOKIES &&
		    area->kind != KIND_SESSION_STORAGE && carries(engine, context, area->kind))
			mirror_expect(mirror, *area);
	STATE_FOR_EACH_SCOPE(area, mirror->due)
		state_add_scope(context->todo, *area);
	STATE_FOR_EACH_SCOPE(area, mirror->met)
		if (reach == REACH_ALL || is_behind(engine, context, *area, held, now_ms))
			state_add_scope(context->todo, *area);
	STATE_FOR_EACH(rest, context->resting) {
		if (reach < REACH_OPEN && now_ms - rest->ms < REST_MS) {
			state_remove_scope(context->todo, rest->scope);
			continue;
		}
		state_add_scope(context->todo, rest->scope);
		state_remove(context->resting, rest);
	}
}

static Step work_off(Engine *engine, Context *context, Outcome *outcome, GError **error)
{
	size_t done = 0, total = 0;

	STATE_FOR_EACH_SCOPE(area, context->todo)
		total++;
	while (done < total) {
		StateWalk left = state_walk(context->todo);
		g_autofree char *origin = g_strdup(state_next_scope(&left)->name);

		/* All of an origin's kinds share one visit to it. */
		for (Area area = { 0, origin }; area.kind < KIND_COUNT; area.kind++) {
			if (!state_has_scope(context->todo, area))
				continue;

			Step step = carries(engine, context, area.kind)
			                    ? sync_area(engine, context, area, false, outcome, error)
			                    : STEP_DONE;

			if (step != STEP_DONE)
				return step;
			state_remove_scope(context->todo, area);
			done++;
		}
		if (engine->options.progress)
			engine->options.progress(done, total);
	}
	return STEP_DONE;
}

/* --adopt and --wipe are mostly given after a step has reported the leftovers. */
static void decide_leftovers(Engine *engine, Context *context, Outcome *outcome)
{
	Work *work = engine->work;
	g_autoptr(State) notes = state_new(), changed = state_new();
	Intake intake = {
		&work->ledger, engine->options.leftovers, engine->options.watched, work->now_ms(), notes,
		changed
	};
	LOCKED(&work->lock);

	mirror_decide_leftovers(context->mirror, &intake, work->notes);
	work_note(work, notes, outcome->notes);
	outcome->changes += state_count(changed);
	work->unsaved = true;
	context->decided = true;
}

static Step try_sync(Engine *engine, Context *context, Reach reach, Outcome *outcome, GError **error)
{
	Step step = begin(engine, context, outcome, error);

	if (step == STEP_DONE && engine->options.leftovers != LEFTOVERS_KEEP && !context->decided)
		decide_leftovers(engine, context, outcome);
	if (step == STEP_DONE)
		step = sync_area(engine, context, AREA_JAR, false, outcome, error);
	if (step != STEP_DONE)
		return step;
	engine->browser->survey(engine->browser, context->mirror->context, reach, context->todo);
	list_chores(engine, context, reach);
	return work_off(engine, context, outcome, error);
}

static bool sync_context(Engine *engine, Context *context, Reach reach, Outcome *outcome, GError **error)
{
	for (int tries = 0; tries < MAX_TRIES; tries++) {
		Step step = try_sync(engine, context, reach, outcome, error);

		if (step != STEP_STALE)
			return step == STEP_DONE;
	}
	return problem_set(error, PROBLEM_INTERNAL,
	                   "the browser's processes keep restarting; check that it has enough memory");
}

/* Forgets the contexts that are gone. */
static GStrv list_contexts(Engine *engine, GError **error)
{
	GStrv names = engine->browser->contexts(engine->browser, error);
	GPtrArray *mirrors = engine->work->mirrors;
	LOCKED(&engine->work->lock);

	for (guint i = mirrors->len; names && i-- > 0;) {
		const Mirror *mirror = mirrors->pdata[i];

		if (g_strv_contains((const char *const *)names, mirror->context))
			continue;
		g_hash_table_remove(engine->contexts, mirror->context);
		g_ptr_array_remove_index(mirrors, i);
	}
	return names;
}

static bool sync_all(Engine *engine, char **names, const char *only, Reach reach, Outcome *outcome,
                     GError **error)
{
	for (; *names; names++) {
		Context *context = find_context(engine, *names);

		if (only && !g_str_equal(*names, only) && carries(engine, context, KIND_COOKIES))
			continue;

		/* Another client may close a context of its own at any moment. */
		if (!sync_context(engine, context, reach, outcome, **names ? NULL : error) && !**names)
			return false;
	}
	return true;
}

bool engine_sync(Engine *engine, const char *only, Reach reach, Outcome *outcome, GError **error)
{
	g_auto(GStrv) names = list_contexts(engine, error);
	size_t changes = outcome->changes;

	engine->opening = false;

	/* The second round gives each context what the later ones changed. */
	return names && sync_all(engine, names, only, reach, outcome, error) &&
	       (only || g_strv_length(names) < 2 || outcome->changes == changes ||
	        sync_all(engine, names, NULL, REACH_NONE, outcome, error));
}

static void preload(Engine *engine, Context *context, Area area)
{
	g_autoptr(State) puts = state_new();

	g_mutex_lock(&engine->work->lock);
	STATE_FOR_EACH_IN(entry, engine->work->ledger.state, area)
		state_put(puts, entry);
	mirror_offer(context->mirror, puts);
	g_mutex_unlock(&engine->work->lock);
	if (state_count(puts))
		engine->browser->preload(engine->browser, context->mirror->context, area, puts);
}

static bool seed_area(Engine *engine, Context *context, Area area, Outcome *outcome, GError **error)
{
	/* A browser that started empty has nothing at an origin that it has yet to load. */
	bool known_empty = engine->options.pristine && !state_has_scope(context->mirror->due, area);

	g_mutex_lock(&engine->work->lock);
	mirror_expect(context->mirror, area);
	g_mutex_unlock(&engine->work->lock);

	Step step = sync_area(engine, context, area, known_empty, outcome, error);

	if (step != STEP_STALE)
		return step == STEP_DONE;
	state_add_scope(context->todo, area);
	return sync_context(engine, context, REACH_NONE, outcome, error);
}

bool engine_seed(Engine *engine, const char *name, const char *origin, Outcome *outcome, GError **error)
{
	Context *context = find_context(engine, name);

	engine->opening = false;
	if (!context->mirror->jar_met && !sync_context(engine, context, REACH_NONE, outcome, error))
		return false;
	for (Area area = { KIND_COOKIES + 1, origin }; area.kind < KIND_COUNT; area.kind++) {
		if (!carries(engine, context, area.kind) || mirror_has_met(context->mirror, area))
			continue;
		if (area.kind == KIND_SESSION_STORAGE)
			preload(engine, context, area);
		else if (!seed_area(engine, context, area, outcome, error))
			return false;
	}
	return true;
}

void engine_see_tool_call(Engine *engine)
{
	GHashTableIter all;
	Context *context;

	for (g_hash_table_iter_init(&all, engine->contexts);
	     g_hash_table_iter_next(&all, NULL, (void **)&context);)
		echoes_see_tool_call(context->echoes);
}
