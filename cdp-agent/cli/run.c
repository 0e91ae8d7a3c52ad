#include "cdp-agent/cli/commands.h"

#include "cdp-agent/cli/child.h"
#include "cdp-agent/cli/guards.h"
#include "cdp-agent/cli/run.h"
#include "cdp-agent/hub/resident.h"
#include "cdp-agent/panel/panel.h"
#include "cdp-agent/sync/notes.h"
#include "cdp-agent/sync/report.h"
#include "cdp-agent/sync/workfiles.h"

#include <stdio.h>

#define WAIT_S 30
#define HUB_WAIT_S 3

typedef struct {
	Settings *settings;
	GStrv environment;
	GUri *address;
	Owner owner;
	Sites *sites;
	Client *client;
	Workdir *dir;
	Work *work;
	bool is_hub;
	State *said; /* notes */
} Run;

static void run_clear(Run *run)
{
	g_strfreev(run->environment);
	g_clear_pointer(&run->address, g_uri_unref);
	owner_clear(&run->owner);
	g_clear_pointer(&run->sites, g_tree_unref);
	g_clear_pointer(&run->client, client_free);
	g_clear_pointer(&run->work, work_free);
	g_clear_pointer(&run->dir, workdir_free);
	state_free(run->said);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

static bool choose_browser(Run *run, PilotOptions *options, GError **error)
{
	Settings *settings = run->settings;
	LaunchOptions *chromium = &settings->chromium;

	run->address = settings_cdp(settings, error);
	if (!run->address || !settings_leftovers(settings, &options->leftovers, error))
		return false;
	options->wait_ms = settings_wait_ms(settings, run->is_hub ? HUB_WAIT_S : WAIT_S);
	if (!settings->launch) {
		options->address = run->address;
		return !(chromium->arguments || chromium->headed || chromium->no_sandbox) ||
		       command_misuse(error, "--chromium-arg, --headed and --no-sandbox are for a browser "
		                             "that cdp-agent starts");
	}
	chromium->environment = run->environment;
	chromium->confines_webrtc = guards_confine(settings);
	chromium->port = settings->cdp ? g_uri_get_port(run->address) : 0;
	options->launch = chromium;
	return g_strv_contains((const char *const[]){ "127.0.0.1", "localhost", NULL },
	                       g_uri_get_host(run->address)) ||
	       command_misuse(error, "with --launch, --cdp can only choose a port of 127.0.0.1");
}

/* What a read-only run has changed is never committed, by it or by the next. */
static bool set_read_only(Run *run, GError **error)
{
	Ledger *ledger = &run->work->ledger;

	if (run->settings->read_only && report_unsent(run->work))
		return problem_set(error, PROBLEM_FORBIDDEN,
		                   "%s holds uncommitted work, which --read-only would lose; commit it, or "
		                   "use another --dir",
		                   run->dir->path);
	if (ledger->read_only && !run->settings->read_only)
		state_replace(&ledger->state, state_copy(ledger->base));
	ledger->read_only = run->settings->read_only;
	return true;
}

static bool load_work(Run *run, GError **error)
{
	const Settings *settings = run->settings;

	if (!settings_sites(settings, &run->sites, error))
		return false;
	if (settings->url && !(settings_owner(settings, TOKEN_ANY, &run->owner, error) &&
	                       (run->client = settings_client(settings, TOKEN_ANY, &run->owner, error))))
		return false;
	run->dir = workdir_open(settings->dir, true, error);
	if (!run->dir || !workdir_reside(run->dir, error))
		return false;
	if (!run->client && !workfiles_exist(run->dir) && !(run->is_hub && !settings->names[OWNER_USER]))
		return problem_set(error, PROBLEM_NOT_FOUND,
		                   "there is no " BASE_FILE
		                   " in %s; give --url, or run 'cdp-agent stage' first",
		                   run->dir->path);
	run->work = workfiles_load(run->dir, error);
	if (!run->work || !workfiles_check_owner(run->dir, run->work, &run->owner, error))
		return false;
	if (run->sites && workfiles_exist(run->dir) &&
	    !sites_equal(run->sites, run->work->ledger.stamp.sites))
		return command_misuse(
			error, "the files in %s are for other sites than --site names; use another --dir",
			run->dir->path);
	if (run->sites && !run->work->ledger.stamp.sites)
		run->work->ledger.stamp.sites = sites_copy(run->sites);
	if (run->client)
		client_name_owner(run->client, &run->work->ledger.stamp.owner);
	return set_read_only(run, error);
}

static void say_new_notes(Run *run)
{
	g_autoptr(State) fresh = state_new();
	LOCKED(&run->work->lock);

	STATE_FOR_EACH(note, run->work->notes)
		if (!state_find(run->said, note))
			state_put(fresh, note);
	notes_say(fresh);
	notes_add_all(run->said, fresh);
}

static bool run_command(Run *run, const char *cdp_url, GError **error)
{
	g_auto(GStrv) environment = g_strdupv(run->environment);

	environment = g_environ_setenv(environment, "CDP_URL", cdp_url, TRUE);
	environment = g_environ_setenv(environment, "AUTHSTATE_CDP", cdp_url, TRUE);
	environment = g_environ_setenv(environment, "AUTHSTATE_DIR", run->dir->path, TRUE);
	return child_run(run->settings->call.arguments, environment, &run->settings->call.exit_status, error);
}

static void serve_until_signal(const Settings *settings, const char *cdp_url, const char *panel_url)
{
	if (settings->launch && !settings->call.json)
		command_say("the browser is at %s", cdp_url);
	if (settings->call.json)
		jsonc_print(jsonc_object("ready", json_object_new_boolean(true), "cdp_url",
		                         jsonc_string(cdp_url), "panel_url", jsonc_string(panel_url), NULL));
	else
		puts("ready");
	fflush(stdout);
	while (!child_await_signal(G_MAXINT))
		continue;
}

bool command_run(void *data, GError **error)
{
	Settings *settings = data;
	g_auto(Run) run = { settings, settings_child_environment(), .said = state_new() };
	PilotOptions options = { 0 };

	if (!panel_check_terms(&settings->panel, error) || !choose_browser(&run, &options, error) ||
	    !load_work(&run, error))
		return false;

	options.carriage = settings_carriage(settings, run.work);

	Resident *resident = resident_start(run.dir, run.work, run.client, options, &panel_maker, error);

	if (!resident)
		return false;

	g_autofree char *cdp_url = resident_cdp_url(resident);
	g_autoptr(GError) failure = NULL;
	const char *panel_url =
		settings->panel.wanted ? annex_open(resident_annex(resident), &settings->panel, error) : NULL;
	bool has_command = settings->call.arguments[0] != NULL, ran = panel_url || !settings->panel.wanted;

	child_catch_signals();
	say_new_notes(&run);
	if (panel_url)
		command_say("the panel is at %s", panel_url);
	if (ran && has_command)
		ran = run_command(&run, cdp_url, error);
	else if (ran)
		serve_until_signal(settings, cdp_url, panel_url);
	if (resident_stop(resident, &failure) && has_command && run.client)
		workfiles_remove(run.dir, &failure);
	say_new_notes(&run);
	if (failure && ran && !settings->call.exit_status) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return false;
	}
	if (failure)
		command_say("%s", failure->message);
	return ran;
}

bool run_has_service(const Settings *settings)
{
	return settings->url && (settings->names[OWNER_USER] || settings_has_run_token());
}

static bool keep_nothing(const Work *work, void *place, GError **error)
{
	return true;
}

bool run_on_demand(Settings *settings, Attendant attend, void *data, GError **error)
{
	g_auto(Run) run = { settings, settings_child_environment(), .is_hub = true };
	PilotOptions options = { .on_demand = true };

	settings->url = run_has_service(settings) ? settings->url : NULL;
	settings->launch = settings->chromium.piped = !settings->cdp;
	if (!choose_browser(&run, &options, error) || !load_work(&run, error))
		return false;
	options.no_logins = !run.client && !workfiles_exist(run.dir);
	options.carriage = settings_carriage(settings, run.work);
	if (options.no_logins)
		run.work->store = keep_nothing;

	Resident *resident = resident_start(run.dir, run.work, run.client, options, &panel_maker, error);

	if (!resident)
		return false;
	child_catch_signals();

	bool attended = attend.during(resident, data, error);
	bool stopped = resident_stop(resident, attended ? error : NULL) &&
	               (!run.client || workfiles_remove(run.dir, attended ? error : NULL));

	if (attended && stopped && attend.after)
		attend.after(run.work, data);
	return attended && stopped;
}
