/* Lends a person a browser, in a window or in the panel, and stores the logins that they make in it. */
#include "cdp-agent/cli/commands.h"

#include "cdp-agent/cdp/targets.h"
#include "cdp-agent/cli/child.h"
#include "cdp-agent/cli/ls.h"
#include "cdp-agent/cli/run.h"
#include "cdp-agent/guard/address.h"
#include "cdp-agent/guard/holder.h"
#include "cdp-agent/hub/resident.h"
#include "cdp-agent/panel/panel.h"
#include "cdp-agent/sync/notes.h"
#include "cdp-agent/sync/tally.h"

#include <stdio.h>

#define GLANCE_MS 100

/* The work folder itself may have a resident agent, whose task is what needs the login. */
#define FOLDER_SUFFIX "-login"

typedef struct {
	Settings *settings;
	const char *url;
	State *before;
	int done; /* atomic */
} Login;

static bool has_tab(Cdp *cdp)
{
	g_autoptr(CdpCall) call = cdp_call(cdp, NULL, "Target.getTargets", NULL, NULL);

	JSON_FOR_EACH(info, call ? cdp_result(call, "targetInfos") : SPAN_NONE)
		if (json_is(json_get(info, "type"), "page"))
			return true;
	return !call && cdp_is_open(cdp);
}

static State *copy_state(Work *work)
{
	LOCKED(&work->lock);

	return state_copy(work->ledger.state);
}

static bool attend(Resident *resident, void *data, GError **error)
{
	Login *login = data;
	Annex *annex = resident_annex(resident);
	const PanelTerms *panel = &login->settings->panel;
	const char *panel_url = panel->wanted ? annex_open(annex, panel, error) : NULL;
	g_autoptr(Cdp) cdp = panel_url || !panel->wanted ? pilot_connect(annex->pilot, error) : NULL;

	if (!cdp)
		return false;
	login->before = copy_state(annex->work);
	pilot_follow(annex->pilot, CONTEXT_DEFAULT, true);
	holder_set(usher_registry(annex->usher), NULL, HOLDER_USER);
	if (!cdp_do(cdp, NULL, "Target.createTarget", jsonc_object("url", jsonc_string(login->url), NULL),
	            error))
		return false;
	if (panel_url)
		command_say("log in at %s and then press Done there, or Ctrl-C here", panel_url);
	else
		command_say("log in, and then close the window, or press Ctrl-C here");
	while (!child_await_signal(GLANCE_MS) && !g_atomic_int_get(&login->done) && has_tab(cdp))
		continue;
	return true;
}

/* The entries that are new or changed. */
static State *find_saved(const State *stored, const State *before)
{
	State *saved = state_new_view();

	STATE_FOR_EACH(entry, stored)
		if (!entry_equal(entry, state_find(before, entry)))
			state_put(saved, entry);
	return saved;
}

static void report(Work *work, void *data)
{
	const Login *login = data;
	g_autoptr(State) saved = find_saved(work->ledger.base, login->before);
	g_autoptr(GTree) hosts = tally_hosts(saved, work->now_ms());

	if (work->ledger.read_only) {
		command_say("nothing was saved, because the token is read-only");
		login->settings->call.exit_status = 1;
		return;
	}
	if (login->settings->call.json) {
		jsonc_print(jsonc_object("version", json_object_new_int64(work->ledger.stamp.version),
		                         "sites", tally_to_json(hosts), "skipped", notes_to_json(work->notes),
		                         NULL));
		return;
	}
	notes_say(work->notes);
	puts(g_tree_nnodes(hosts) ? "saved:" : "there was no new login to save");
	if (g_tree_nnodes(hosts))
		ls_print_table(hosts);
}

bool command_login(void *data, GError **error)
{
	Settings *settings = data;
	char **arguments = settings->call.arguments;
	g_autofree char *url = g_strv_length(arguments) == 1 ? address_for_person(arguments[0]) : NULL;
	g_autofree char *beside = g_canonicalize_filename(settings->dir, NULL),
			*dir = g_strconcat(beside, FOLDER_SUFFIX, NULL);
	g_auto(GStrv) environment = settings_child_environment();
	g_auto(Owner) owner = { 0 };
	Login login = { settings, url, NULL, false };

	if (!url)
		return command_misuse(error, "give one http or https address to log in at");
	if (!panel_check_terms(&settings->panel, error) ||
	    !settings_owner(settings, TOKEN_ANY, &owner, error))
		return false;
	settings->dir = dir;
	settings->panel.wanted |= !launch_has_display(environment);
	settings->panel.done = &login.done;
	settings->chromium.headed = !settings->panel.wanted;

	bool stored = run_on_demand(settings, (Attendant){ attend, report }, &login, error);

	state_free(login.before);
	return stored;
}
