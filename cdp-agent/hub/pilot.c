#include "cdp-agent/hub/pilot.h"

#include "cdp-agent/cdp/dial.h"
#include "cdp-agent/sync/tab_storage.h"
#include "common/command.h"

/* No event tells of a cookie's change, so the jar is read this often. */
#define TICK_MS 500
#define REDIAL_MS 100
#define RELAUNCH_MS 1000

typedef enum {
	JOB_ALARM,
	JOB_NUDGE,
	JOB_CALL,
	JOB_STOP
} JobType;

/* Whether a context is kept in step. */
typedef enum {
	CHOICE_NEVER,
	CHOICE_PAUSED,
	CHOICE_FOLLOWED
} Choice;

typedef struct Job Job;

struct Job {
	JobType type;
	void (*run)(Pilot *pilot, Job *job); /* for JOB_CALL, which someone waits for */
	Reach reach;
	Outcome *outcome;
	char *context;
	bool synced;
	json_object *params;
	Cdp *cdp;
	GError *error;
	GAsyncQueue *done;
};

struct Pilot {
	Work *work;
	PilotOptions options;
	GUri *address;
	GAsyncQueue *jobs;
	GThread *thread;
	int connected, browser_pid; /* atomic */

	/* The thread's own. */
	LaunchOptions relaunch;
	Launch *launch;
	unsigned dials;
	GHashTable *choices; /* by context, for those that a session has had */
	Chromium *chromium;
	Engine *engine;
	Outcome outcome; /* since the last pilot_step() */
	char *complaint;
};

static void post(Pilot *pilot, JobType type)
{
	static Job plain[] = {
		[JOB_ALARM].type = JOB_ALARM, [JOB_NUDGE].type = JOB_NUDGE, [JOB_STOP].type = JOB_STOP
	};

	g_async_queue_push(pilot->jobs, &plain[type]);
}

static void sound_alarm(void *pilot)
{
	post(pilot, JOB_ALARM);
}

static void disconnect(Pilot *pilot)
{
	g_atomic_int_set(&pilot->connected, false);
	g_clear_pointer(&pilot->engine, engine_free);
	g_clear_pointer(&pilot->chromium, chromium_free);
	g_clear_pointer(&pilot->launch, launch_stop);
	g_hash_table_remove_all(pilot->choices);
}

static bool launch_browser(Pilot *pilot, GError **error)
{
	pilot->launch = launch_start(&pilot->relaunch, error);
	if (!pilot->launch)
		return false;
	if (pilot->launch->address)
		pilot->relaunch.port = g_uri_get_port(pilot->launch->address);
	g_atomic_int_set(&pilot->browser_pid, (int)pilot->launch->pid);
	return true;
}

static bool follows(const char *context, void *data)
{
	const Pilot *pilot = data;
	const Choice *choice = g_hash_table_lookup(pilot->choices, context);

	return choice ? *choice == CHOICE_FOLLOWED : !pilot->options.on_demand;
}

static bool connect_browser(Pilot *pilot, gint64 wait_ms, GError **error)
{
	disconnect(pilot);
	if (pilot->options.launch && !launch_browser(pilot, error))
		return false;

	/* The address as it was given may be the only one that a proxy passes, so it has every other turn. */
	GUri *address = pilot->launch        ? pilot->launch->address
	                : pilot->dials++ % 2 ? pilot->address
	                                     : pilot->options.address;
	ChromiumOptions options = { pilot->options.carriage, pilot->options.no_logins ? NULL : sound_alarm,
		                    follows, pilot };

	pilot->chromium = pilot->launch && pilot->launch->piped
	                          ? chromium_new(g_steal_pointer(&pilot->launch->piped), options, error)
	                          : chromium_await(address, deadline_in(wait_ms), options, error);
	if (!pilot->chromium)
		return false;
	pilot->engine = engine_new(pilot->work, chromium_browser(pilot->chromium),
	                           (EngineOptions){ pilot->options.leftovers, .watched = true,
	                                            .pristine = pilot->launch != NULL,
	                                            .owns_contexts = pilot->options.on_demand });
	g_atomic_int_set(&pilot->connected, true);
	return true;
}

static bool is_connected(const Pilot *pilot)
{
	return pilot->chromium && chromium_is_open(pilot->chromium);
}

static bool seed(const char *context, const char *origin, void *data)
{
	Pilot *pilot = data;

	return (context_is_tab(context) || follows(context, pilot)) &&
	       engine_seed(pilot->engine, context, origin, &pilot->outcome, NULL);
}

static void serve_waiters(Pilot *pilot)
{
	if (is_connected(pilot) && !pilot->options.no_logins)
		tracker_serve(chromium_tracker(pilot->chromium), seed, pilot);
}

static bool checkpoint(Pilot *pilot, const char *only, Reach reach, gint64 wait_ms, GError **error)
{
	size_t changes = pilot->outcome.changes;
	bool was_connected = is_connected(pilot);

	if (!was_connected && pilot->options.on_demand) {
		disconnect(pilot);
		return true;
	}
	if (!was_connected && !connect_browser(pilot, wait_ms, error))
		return false;

	/* Nothing has watched the browser in the meantime. */
	bool synced = engine_sync(pilot->engine, was_connected ? only : NULL,
	                          was_connected ? reach : REACH_ALL, &pilot->outcome, error);

	serve_waiters(pilot);
	g_mutex_lock(&pilot->work->lock);
	synced = work_save(pilot->work, synced ? error : NULL) && synced;
	g_mutex_unlock(&pilot->work->lock);
	if (pilot->outcome.changes != changes)
		pilot->options.on_changes(pilot->options.data);
	/* The other contexts get the changes after the caller has its answer, and before its next call. */
	if (pilot->outcome.changes != changes && only && pilot->work->mirrors->len > 1)
		post(pilot, JOB_NUDGE);
	return synced;
}

/* Says each trouble once. */
static void complain(Pilot *pilot, const GError *error)
{
	const char *complaint = !error ? NULL
	                        : g_error_matches(error, CDP_ERROR, CDP_ERROR_AWAY)
	                                ? "the browser is away; its logins go in again when it is back"
	                                : error->message;

	if (complaint && g_strcmp0(complaint, pilot->complaint) != 0)
		command_say("%s", complaint);
	g_free(pilot->complaint);
	pilot->complaint = g_strdup(complaint);
}

static Deadline tick(Pilot *pilot, Reach reach)
{
	g_autoptr(GError) error = NULL;

	checkpoint(pilot, NULL, reach, 0, &error);
	complain(pilot, error);
	return deadline_in(is_connected(pilot) || pilot->options.on_demand ? TICK_MS
	                   : pilot->options.launch                         ? RELAUNCH_MS
	                                                                   : REDIAL_MS);
}

static void see_tool_call(Pilot *pilot, Job *job)
{
	if (pilot->engine)
		engine_see_tool_call(pilot->engine);
}

static void run_step(Pilot *pilot, Job *job)
{
	see_tool_call(pilot, job);
	if (checkpoint(pilot, job->context, job->reach, 0, &job->error)) {
		job->outcome->injected |= pilot->outcome.injected;
		job->outcome->changes += pilot->outcome.changes;
		pilot->outcome = (Outcome){ 0 };
	}
}

static void run_connect(Pilot *pilot, Job *job)
{
	/* A browser that has only just died may still seem to be there. */
	if (is_connected(pilot))
		cdp_do(chromium_cdp(pilot->chromium), NULL, "Browser.getVersion", NULL, NULL);
	if (is_connected(pilot) || connect_browser(pilot, pilot->options.wait_ms, &job->error))
		job->cdp = cdp_ref(chromium_cdp(pilot->chromium));
}

static void run_connection(Pilot *pilot, Job *job)
{
	job->cdp = is_connected(pilot) ? cdp_ref(chromium_cdp(pilot->chromium)) : NULL;
}

static void choose(Pilot *pilot, const char *context, Choice choice)
{
	g_hash_table_insert(pilot->choices, g_strdup(context), g_memdup2(&choice, sizeof choice));
}

static void run_follow(Pilot *pilot, Job *job)
{
	const Choice *choice = g_hash_table_lookup(pilot->choices, job->context);

	/* What `run` keeps in step by itself is not a session's to pause. */
	if (pilot->options.on_demand && !pilot->options.no_logins &&
	    (choice ? *choice != CHOICE_NEVER : !*job->context))
		choose(pilot, job->context, job->synced ? CHOICE_FOLLOWED : CHOICE_PAUSED);
	if (job->synced)
		checkpoint(pilot, *job->context ? job->context : NULL, REACH_NONE, 0, &job->error);
}

/* On this thread, so that no checkpoint meets the context before the choice is made. */
static void run_open_context(Pilot *pilot, Job *job)
{
	g_autoptr(CdpCall) call = is_connected(pilot) ? cdp_call(chromium_cdp(pilot->chromium), NULL,
	                                                         "Target.createBrowserContext",
	                                                         json_object_get(job->params), &job->error)
	                                              : NULL;

	job->context = call ? json_dup(cdp_result(call, "browserContextId")) : NULL;
	if (job->context) {
		choose(pilot, job->context,
		       job->synced && !pilot->options.no_logins ? CHOICE_FOLLOWED : CHOICE_NEVER);
		run_follow(pilot, job);
	} else if (!job->error) {
		g_set_error(&job->error, CDP_ERROR, CDP_ERROR_AWAY, "The browser has ended. Call again.");
	}
}

static void run_job(Pilot *pilot, Job *job)
{
	g_autoptr(GAsyncQueue) done = g_async_queue_ref(job->done);

	job->run(pilot, job);
	g_async_queue_push(done, job);
}

static void *fly(void *data)
{
	Pilot *pilot = data;

	for (Deadline next = deadline_in(TICK_MS);;) {
		Job *job = g_async_queue_timeout_pop(pilot->jobs, (guint64)deadline_left_ms(next) * 1000);

		serve_waiters(pilot);
		if (job && job->type == JOB_STOP)
			return NULL;

		/* The job is its caller's again once it has run. */
		bool nudged = job && job->type == JOB_NUDGE;

		if (job && job->type == JOB_CALL)
			run_job(pilot, job);
		if (deadline_passed(next) || nudged || (pilot->chromium && !is_connected(pilot)))
			next = tick(pilot, REACH_ACTIVE);
	}
}

static void pilot_free(Pilot *pilot)
{
	disconnect(pilot);
	g_clear_pointer(&pilot->address, g_uri_unref);
	g_async_queue_unref(pilot->jobs);
	g_hash_table_unref(pilot->choices);
	g_free(pilot->complaint);
	g_free(pilot);
}

Pilot *pilot_start(Work *work, const PilotOptions *options, GError **error)
{
	Pilot *pilot = g_new(Pilot, 1);

	*pilot = (Pilot){ .work = work,
		          .options = *options,
		          .jobs = g_async_queue_new(),
		          .choices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free) };
	if (options->launch)
		pilot->relaunch = *options->launch;
	if (!checkpoint(pilot, NULL, REACH_ALL, options->wait_ms, error)) {
		pilot_free(pilot);
		return NULL;
	}
	if (!options->launch)
		pilot->address = dial_lasting_address(options->address);
	else if (!options->launch->piped)
		pilot->address = g_uri_build(SOUP_HTTP_URI_FLAGS, "http", NULL, "127.0.0.1",
		                             pilot->relaunch.port, "", NULL, NULL);
	pilot->thread = g_thread_new("pilot", fly, pilot);
	return pilot;
}

void pilot_stop(Pilot *pilot)
{
	post(pilot, JOB_STOP);
	g_thread_join(pilot->thread);
	if (is_connected(pilot))
		tick(pilot, REACH_OPEN);
	pilot_free(pilot);
}

GUri *pilot_address(const Pilot *pilot)
{
	return pilot->address;
}

void pilot_nudge(Pilot *pilot)
{
	post(pilot, JOB_NUDGE);
}

static bool submit(Pilot *pilot, Job *job, GError **error)
{
	g_autoptr(GAsyncQueue) done = g_async_queue_new();

	job->type = JOB_CALL;
	job->done = done;
	g_async_queue_push(pilot->jobs, job);
	g_async_queue_pop(done);

	bool failed = job->error != NULL;

	if (failed)
		g_propagate_error(error, job->error);
	return !failed;
}

bool pilot_step(Pilot *pilot, const char *only, Reach reach, Outcome *outcome, GError **error)
{
	return submit(pilot,
	              &(Job){ .run = run_step, .context = (char *)only, .reach = reach, .outcome = outcome },
	              error);
}

Cdp *pilot_connect(Pilot *pilot, GError **error)
{
	Job job = { .run = run_connect };

	submit(pilot, &job, error);
	return job.cdp;
}

Cdp *pilot_connection(Pilot *pilot)
{
	Job job = { .run = run_connection };

	if (pilot_has_browser(pilot))
		submit(pilot, &job, NULL);
	return job.cdp;
}

char *pilot_open_context(Pilot *pilot, bool synced, json_object *params, GError **error)
{
	Job job = { .run = run_open_context, .synced = synced, .params = params };

	if (!submit(pilot, &job, error))
		g_clear_pointer(&job.context, g_free);
	return job.context;
}

void pilot_follow(Pilot *pilot, const char *context, bool synced)
{
	submit(pilot, &(Job){ .run = run_follow, .context = (char *)context, .synced = synced }, NULL);
}

void pilot_catch_up(Pilot *pilot)
{
	submit(pilot, &(Job){ .run = see_tool_call }, NULL);
}

bool pilot_has_browser(Pilot *pilot)
{
	return g_atomic_int_get(&pilot->connected);
}

void pilot_describe(Pilot *pilot, json_object *status)
{
	json_object_object_add(status, "browser_connected",
	                       json_object_new_boolean(pilot_has_browser(pilot)));
	if (g_atomic_int_get(&pilot->browser_pid))
		json_object_object_add(status, "browser_pid",
		                       json_object_new_int(g_atomic_int_get(&pilot->browser_pid)));
}
