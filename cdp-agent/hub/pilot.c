#include "cdp-agent/hub/pilot.h"

#include "cdp-agent/cdp/dial.h"
#include "common/command.h"

/* No event tells of a cookie's change, so the jar is read this often. */
#define TICK_MS 500
#define REDIAL_MS 100
#define RELAUNCH_MS 1000

typedef enum {
	JOB_ALARM,
	JOB_NUDGE,
	JOB_STEP,
	JOB_STOP
} JobType;

typedef struct {
	JobType type;
	Reach reach;
	Outcome *outcome;
	GError *error;
	GAsyncQueue *done;
} Job;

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
	Chromium *chromium;
	Engine *engine;
	Outcome outcome; /* since the last JOB_STEP */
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
}

static bool launch_browser(Pilot *pilot, GError **error)
{
	pilot->launch = launch_start(&pilot->relaunch, error);
	if (!pilot->launch)
		return false;
	pilot->relaunch.port = g_uri_get_port(pilot->launch->address);
	g_atomic_int_set(&pilot->browser_pid, (int)pilot->launch->pid);
	return true;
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

	pilot->chromium =
		chromium_await(address, deadline_in(wait_ms),
	                       (ChromiumOptions){ pilot->options.carriage, sound_alarm, pilot }, error);
	if (!pilot->chromium)
		return false;
	pilot->engine = engine_new(pilot->work, chromium_browser(pilot->chromium),
	                           (EngineOptions){ pilot->options.leftovers, .watched = true,
	                                            .pristine = pilot->launch != NULL });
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

	return engine_seed(pilot->engine, context, origin, &pilot->outcome, NULL);
}

static void serve_waiters(Pilot *pilot)
{
	if (is_connected(pilot))
		tracker_serve(chromium_tracker(pilot->chromium), seed, pilot);
}

static bool checkpoint(Pilot *pilot, Reach reach, gint64 wait_ms, GError **error)
{
	size_t changes = pilot->outcome.changes;
	bool was_connected = is_connected(pilot);

	if (!was_connected && !connect_browser(pilot, wait_ms, error))
		return false;

	/* Nothing has watched the browser in the meantime. */
	bool synced = engine_sync(pilot->engine, was_connected ? reach : REACH_ALL, &pilot->outcome, error);

	serve_waiters(pilot);
	g_mutex_lock(&pilot->work->lock);
	synced = work_save(pilot->work, synced ? error : NULL) && synced;
	g_mutex_unlock(&pilot->work->lock);
	if (pilot->outcome.changes != changes)
		pilot->options.on_changes(pilot->options.data);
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

	checkpoint(pilot, reach, 0, &error);
	complain(pilot, error);
	return deadline_in(is_connected(pilot) ? TICK_MS : pilot->options.launch ? RELAUNCH_MS : REDIAL_MS);
}

static void run_step(Pilot *pilot, Job *job)
{
	g_autoptr(GAsyncQueue) done = g_async_queue_ref(job->done);

	if (pilot->engine)
		engine_see_tool_call(pilot->engine);
	if (checkpoint(pilot, job->reach, 0, &job->error)) {
		job->outcome->injected |= pilot->outcome.injected;
		job->outcome->changes += pilot->outcome.changes;
		pilot->outcome = (Outcome){ 0 };
	}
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
		if (job && job->type == JOB_STEP)
			run_step(pilot, job);
		else if (deadline_passed(next) || (job && job->type == JOB_NUDGE) ||
		         (pilot->chromium && !is_connected(pilot)))
			next = tick(pilot, REACH_ACTIVE);
	}
}

static void pilot_free(Pilot *pilot)
{
	disconnect(pilot);
	g_clear_pointer(&pilot->address, g_uri_unref);
	g_async_queue_unref(pilot->jobs);
	g_free(pilot->complaint);
	g_free(pilot);
}

Pilot *pilot_start(Work *work, const PilotOptions *options, GError **error)
{
	Pilot *pilot = g_new(Pilot, 1);

	*pilot = (Pilot){ .work = work, .options = *options, .jobs = g_async_queue_new() };
	if (options->launch)
		pilot->relaunch = *options->launch;
	if (!checkpoint(pilot, REACH_ALL, options->wait_ms, error)) {
		pilot_free(pilot);
		return NULL;
	}
	pilot->address = options->launch ? g_uri_build(SOUP_HTTP_URI_FLAGS, "http", NULL, "127.0.0.1",
	                                               pilot->relaunch.port, "", NULL, NULL)
	                                 : dial_lasting_address(options->address);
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

bool pilot_step(Pilot *pilot, Reach reach, Outcome *outcome, GError **error)
{
	g_autoptr(GAsyncQueue) done = g_async_queue_new();
	Job job = { JOB_STEP, reach, outcome, NULL, done };

	g_async_queue_push(pilot->jobs, &job);
	g_async_queue_pop(done);
	if (job.error)
		g_propagate_error(error, job.error);
	return !job.error;
}

void pilot_describe(Pilot *pilot, json_object *status)
{
	json_object_object_add(status, "browser_connected",
	                       json_object_new_boolean(g_atomic_int_get(&pilot->connected)));
	if (pilot->options.launch)
		json_object_object_add(status, "browser_pid",
		                       json_object_new_int(g_atomic_int_get(&pilot->browser_pid)));
}
