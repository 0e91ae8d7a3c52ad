#include "cdp-agent/cli/steps.h"

#include "cdp-agent/cli/commands.h"
#include "cdp-agent/sync/chromium.h"
#include "cdp-agent/sync/notes.h"
#include "cdp-agent/sync/report.h"
#include "cdp-agent/sync/workfiles.h"

#include <stdio.h>

#define INJECT_WAIT_S 30
#define HEAL_WAIT_S 5

/* A resident agent that is starting or ending holds the folder, and has no socket. */
#define RESIDENT_WAIT_MS 60000
#define RESIDENT_POLL_US 10000

#define QUIET_MS 500

static void show_progress(size_t done, size_t total)
{
	static Deadline quiet_until;

	if (!quiet_until)
		quiet_until = deadline_in(QUIET_MS);
	if (!deadline_passed(quiet_until))
		return;
	if (done < total)
		fprintf(stderr, "\rstorage: %zu%%", done * 100 / total);
	else
		fputs("\r\033[K", stderr);
}

bool step_delegate(Workdir *dir, const Order *order, Buffer *report, GError **error)
{
	for (Deadline deadline = deadline_in(MIN(RESIDENT_WAIT_MS, order->wait_ms + RESIDENT_WAIT_MS / 6));;
	     g_usleep(RESIDENT_POLL_US)) {
		g_auto(Line) line = LINE_NONE;
		g_autoptr(GError) failure = NULL;

		if (door_knock(dir, &line) && !order_send(&line, order, report, error))
			return false;
		if (report->len || workdir_lock(dir, &failure))
			return true;
		if (deadline_passed(deadline) ||
		    !g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_AGAIN)) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return false;
		}
	}
}

static bool sync_once(const Settings *settings, Work *work, Chromium *chromium, Reach reach, Outcome *outcome,
                      GError **error)
{
	EngineOptions options = { .progress = isatty(STDERR_FILENO) ? show_progress : NULL };

	if (!settings_leftovers(settings, &options.leftovers, error))
		return false;

	g_autoptr(Engine) engine = engine_new(work, chromium_browser(chromium), options);
	bool synced = engine_sync(engine, NULL, reach, outcome, error);

	return work_save(work, synced ? error : NULL) && synced;
}

static bool sync_here(const Settings *settings, Work *work, const Order *order, Outcome *outcome,
                      GError **error)
{
	g_autoptr(GUri) address = settings_cdp(settings, error);
	ChromiumOptions options = { .carriage = settings_carriage(settings, work) };
	Deadline deadline = deadline_in(order->wait_ms);

	while (address) {
		g_autoptr(Chromium) chromium = chromium_await(address, deadline, options, error);
		g_autoptr(GError) failure = NULL;

		if (!chromium ||
		    sync_once(settings, work, chromium, order->type == ORDER_HEAL ? REACH_NONE : REACH_ALL,
		              outcome, &failure))
			return chromium != NULL;
		if (chromium_is_open(chromium) || deadline_passed(deadline)) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return false;
		}
	}
	return false;
}

bool step_export_known(const Settings *settings, Work *work, GError **error)
{
	g_autoptr(GUri) address = settings_cdp(settings, error);
	g_autoptr(Chromium) chromium =
		address ? chromium_connect(address,
	                                   (ChromiumOptions){ .carriage = settings_carriage(settings, work) },
	                                   error)
			: NULL;
	Fingerprint fingerprint;

	if (!chromium ||
	    !chromium_browser(chromium)->fingerprint(chromium_browser(chromium), &fingerprint, error))
		return false;
	if (!g_str_equal(fingerprint.instance, work_mirror(work, CONTEXT_DEFAULT)->fingerprint.instance))
		return problem_set(error, PROBLEM_NOT_FOUND,
		                   "the browser at --cdp is not the one that this folder knows");
	return sync_once(settings, work, chromium, REACH_ALL, &(Outcome){ 0 }, error);
}

static void add_report(Buffer *out, json_object *report)
{
	json_object_object_add(report, "resident", json_object_new_boolean(false));
	buffer_add(out, jsonc_span(report));
	json_object_put(report);
}

static Workdir *open_staged(const char *path, GError **error)
{
	g_autoptr(GError) failure = NULL;
	Workdir *dir = workdir_open(path, false, &failure);

	if (g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_NOENT))
		problem_set(error, PROBLEM_NOT_FOUND,
		            "there is no work folder %s; run 'cdp-agent stage' first, or check --dir", path);
	else if (failure)
		g_propagate_error(error, g_steal_pointer(&failure));
	return dir;
}

bool step_take(const Settings *settings, OrderType type, gint64 default_wait_s, Buffer *report,
               GError **error)
{
	g_autoptr(GUri) address = settings_cdp(settings, error);
	Order order = { .type = type,
		        .wait_ms = settings_wait_ms(settings, default_wait_s),
		        .cdp = (char *)settings->cdp };

	if (!address || !settings_leftovers(settings, &(Leftovers){ 0 }, error))
		return false;

	g_autoptr(Workdir) dir = open_staged(settings->dir, error);

	if (!dir || !step_delegate(dir, &order, report, error))
		return false;
	if (report->len) {
		if (settings->adopt || settings->wipe || settings->session_storage)
			command_say("'cdp-agent run' does this folder's steps, so give --adopt, --wipe or "
			            "--session-storage to it");
		return true;
	}

	g_autoptr(Work) work = workfiles_load_staged(dir, error);
	g_autoptr(State) notes = state_new();
	Outcome outcome = { .notes = notes };

	if (!work || !sync_here(settings, work, &order, &outcome, error) ||
	    (type == ORDER_FINAL && !workfiles_finish(dir, work, error)))
		return false;
	add_report(report, report_step(work, &outcome));
	return true;
}

void step_say_skipped(Span report)
{
	g_autoptr(State) notes = state_new();
	Reader reader = reader_of(json_get(report, "skipped"));

	notes_read(&reader, &notes, NULL);
	notes_say(notes);
}

static gint64 count_in(Span report, const char *member)
{
	return (gint64)json_number(json_get(report, member), 0);
}

static bool is_true(Span report, const char *member)
{
	return span_is(json_get(report, member), "true");
}

static void print_counts(Span report)
{
	printf("cookies %" G_GINT64_FORMAT ", storage keys and databases %" G_GINT64_FORMAT
	       ", uncommitted changes %" G_GINT64_FORMAT "\n",
	       count_in(report, "cookies"), count_in(report, "storage_keys"), count_in(report, "unsent"));
}

static void say_trouble(Span report)
{
	g_autofree char *trouble = json_dup(json_get(report, "service_error"));

	fflush(stdout);
	if (trouble)
		command_say("%s", trouble);
	step_say_skipped(report);
}

static bool run_step(const Settings *settings, OrderType type, gint64 default_wait_s, GError **error)
{
	g_auto(Buffer) json = { 0 };

	if (!step_take(settings, type, default_wait_s, &json, error))
		return false;
	if (settings->call.json) {
		puts(json.data);
		return true;
	}

	Span report = buffer_span(&json);

	fputs(is_true(report, "injected") ? "injected: "
	      : type == ORDER_HEAL        ? "in step: "
	                                  : "exported: ",
	      stdout);
	print_counts(report);
	say_trouble(report);
	return true;
}

bool command_inject(void *settings, GError **error)
{
	return run_step(settings, ORDER_HEAL, INJECT_WAIT_S, error);
}

bool command_heal(void *settings, GError **error)
{
	return run_step(settings, ORDER_HEAL, HEAL_WAIT_S, error);
}

bool command_export(void *data, GError **error)
{
	const Settings *settings = data;

	return run_step(settings, settings->final ? ORDER_FINAL : ORDER_EXPORT, 0, error);
}

static void print_status(const Workdir *dir, Span report)
{
	g_autofree char *url = json_dup(json_get(report, "cdp_url"));

	printf("%s, based on version %" G_GINT64_FORMAT "\n", dir->path, count_in(report, "base_version"));
	print_counts(report);
	if (url)
		printf("'cdp-agent run' %s the browser at %s\n",
		       is_true(report, "browser_connected") ? "serves" : "is waiting for", url);
	say_trouble(report);
}

static void print_panel(Span report, bool was_asked)
{
	g_autofree char *url = json_dup(json_get(report, "panel_url"));

	if (url)
		printf("the panel is at %s\n", url);
	else if (json_get(report, "panel_address").data)
		puts("the panel is open; 'cdp-agent status --panel' prints its address");
	else if (was_asked)
		puts("no panel is open; give --panel to 'cdp-agent mcp' or 'cdp-agent run'");
}

/* The files are replaced whole, so reading them needs no lock. */
bool command_status(void *data, GError **error)
{
	const Settings *settings = data;
	g_autoptr(Workdir) dir = open_staged(settings->dir, error);
	g_auto(Line) line = LINE_NONE;
	g_auto(Buffer) report = { 0 };

	/* What goes to a pipe may well be read by a model, which must not be handed the panel's token. */
	Order order = { .type = ORDER_STATUS, .tell_token = settings->panel.wanted || isatty(STDOUT_FILENO) };

	if (!dir || (door_knock(dir, &line) && !order_send(&line, &order, &report, error)))
		return false;
	if (!report.len) {
		g_autoptr(Work) work = workfiles_load(dir, error);

		if (!work)
			return false;
		add_report(&report, report_status(work));
	}
	if (settings->call.json) {
		puts(report.data);
		return true;
	}
	if (workfiles_exist(dir))
		print_status(dir, buffer_span(&report));
	else
		printf("%s has no work files\n", dir->path);
	print_panel(buffer_span(&report), settings->panel.wanted);
	return true;
}
