/* The commands of the host that holds the internal token. To them a task's work folder is untrusted input. */
#include "cdp-agent/cli/commands.h"

#include "cdp-agent/cli/desk.h"
#include "cdp-agent/cli/steps.h"
#include "cdp-agent/sync/notes.h"
#include "cdp-agent/sync/report.h"
#include "cdp-agent/sync/workfiles.h"

#include <stdio.h>

/* A run token may be anyone's, so the service is told whose the files are, and refuses if it is not theirs.
 */
static Work *load_own(Desk *desk, Workdir *dir, GError **error)
{
	g_autoptr(Work) work = workfiles_load_staged(dir, error);

	if (!work || !workfiles_check_owner(dir, work, &desk->owner, error))
		return NULL;
	client_name_owner(desk->client, &work->ledger.stamp.owner);
	return g_steal_pointer(&work);
}

/* Leaves `*dir` NULL if there is no such folder. */
static bool open_if_there(const char *path, Workdir **dir, GError **error)
{
	g_autoptr(GError) failure = NULL;

	*dir = workdir_open(path, false, &failure);
	if (*dir || g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_NOENT))
		return true;
	g_propagate_error(error, g_steal_pointer(&failure));
	return false;
}

static void print_version(const Settings *settings, const char *format, gint64 version)
{
	if (settings->call.json)
		jsonc_print(jsonc_object("version", json_object_new_int64(version), NULL));
	else
		printf(format, version);
}

static bool flush(Desk *desk, GError **error)
{
	g_autoptr(Workdir) dir = workdir_open(desk->settings->flush, false, error);
	g_auto(Buffer) json = { 0 };

	if (!dir || !step_delegate(dir, &(Order){ .type = ORDER_EXPORT }, &json, error))
		return false;
	if (json.len) {
		g_autofree char *trouble = json_dup(json_get(buffer_span(&json), "service_error"));

		return json_number(json_get(buffer_span(&json), "unsent"), 0) == 0 ||
		       problem_set(error, PROBLEM_INTERNAL, "'cdp-agent run' there has not committed: %s",
		                   trouble ? trouble : "it has no --url");
	}

	g_autoptr(Work) work = load_own(desk, dir, error);
	g_autoptr(GError) failure = NULL;

	if (work && !step_export_known(desk->settings, work, &failure))
		command_say("committing %s as it was last exported: %s", dir->path, failure->message);
	return work && uplink_exchange(work, client_service(desk->client), &(bool){ false }, error) &&
	       workfiles_refresh(dir, work, error);
}

static bool parse_owner(const char *text, guint64 ids[2], GError **error)
{
	g_auto(GStrv) parts = g_strsplit(text, ":", -1);

	return (g_strv_length(parts) == 2 &&
	        g_ascii_string_to_unsigned(parts[0], 10, 0, G_MAXUINT32 - 1, &ids[0], NULL) &&
	        g_ascii_string_to_unsigned(parts[1], 10, 0, G_MAXUINT32 - 1, &ids[1], NULL)) ||
	       command_misuse(error, "--owner must be two numbers, as in 1000:1000");
}

static bool check_committed(Workdir *dir, GError **error)
{
	g_autoptr(Work) work = workfiles_load(dir, error);

	return work &&
	       (!report_unsent(work) ||
	        problem_set(error, PROBLEM_FORBIDDEN,
	                    "%s holds uncommitted work; run 'cdp-agent commit' first, or give --discard",
	                    dir->path));
}

bool command_stage(void *data, GError **error)
{
	const Settings *settings = data;
	g_auto(Desk) desk = { 0 };
	g_autoptr(GError) failure = NULL;
	guint64 ids[2] = { 0 };

	if ((settings->owner && !parse_owner(settings->owner, ids, error)) ||
	    !desk_open(&desk, settings, TOKEN_ANY, error))
		return false;
	if (settings->flush && !flush(&desk, &failure))
		command_say("could not flush %s, so its newest logins may be missing: %s", settings->flush,
		            failure->message);

	g_autoptr(Snapshot) snapshot = desk_snapshot(&desk, error);

	if (!snapshot)
		return false;

	g_autoptr(Workdir) dir = workdir_open(settings->dir, true, error);

	if (!dir || !workdir_lock(dir, error) || !(settings->discard || check_committed(dir, error)) ||
	    (settings->owner && !workdir_give(dir, (uid_t)ids[0], (gid_t)ids[1], error)) ||
	    !workfiles_stage(dir, snapshot, error))
		return false;
	print_version(settings, "%" G_GINT64_FORMAT "\n", snapshot->stamp.version);
	return true;
}

/* `meaning` may use the version, and then the number of changes. */
static void print_commit(const Settings *settings, const char *outcome, const char *meaning,
                         const Receipt *receipt)
{
	if (settings->call.json) {
		jsonc_print(
			jsonc_object("outcome", jsonc_string(outcome), "version",
		                     receipt->version < 0 ? NULL : json_object_new_int64(receipt->version),
		                     "changes", json_object_new_uint64(receipt->changes), "skipped",
		                     notes_to_json(receipt->notes), NULL));
		return;
	}
	printf(meaning, receipt->version, receipt->changes);
	fflush(stdout);
	notes_say(receipt->notes);
}

/* The task could have widened the sites or moved the version that its files name. */
static void overrule(const Desk *desk, Work *work, State *notes)
{
	Ledger *ledger = &work->ledger;
	g_autoptr(Sites) named = ledger->stamp.sites;

	ledger->stamp.sites = sites_within(named, desk->sites);
	if (desk->settings->base_version >= 0 && desk->settings->base_version != ledger->stamp.version) {
		ledger->stamp.version = desk->settings->base_version;
		g_clear_pointer(&ledger->etag, g_free);
	}
	ledger_narrow_flight(ledger);

	g_autoptr(GArray) unsent = ledger_unsent(ledger);

	ARRAY_FOR_EACH(const Change, change, unsent)
		if (!sites_cover(ledger->stamp.sites, change->entry->scope.name))
			notes_add(notes, change->entry, merge_skip_name(SKIP_SITE_NOT_ALLOWED));
}

static bool carry_on(const Desk *desk, const Workdir *dir, Work *work, GError **error)
{
	g_autoptr(GError) failure = NULL;

	if (!uplink_pull(work, client_service(desk->client), &(bool){ false }, &failure))
		command_say("other runs' changes were not taken in: %s", failure->message);
	return workfiles_refresh(dir, work, error);
}

static bool commit_files(Desk *desk, Workdir *dir, Receipt *receipt, GError **error)
{
	const Settings *settings = desk->settings;
	g_autoptr(Work) work = load_own(desk, dir, error);
	g_autoptr(GError) failure = NULL;

	if (!work)
		return false;
	overrule(desk, work, receipt->notes);
	receipt->version = work->ledger.stamp.version;

	bool cleared = !uplink_push(work, client_service(desk->client), receipt, &failure) &&
	               g_error_matches(failure, PROBLEM, PROBLEM_CLEARED);

	if (failure && !cleared) {
		g_propagate_prefixed_error(error, g_steal_pointer(&failure),
		                           "nothing is lost, and the work files stay: ");
		return false;
	}
	if (!(settings->keep && !cleared ? carry_on(desk, dir, work, error) : workfiles_remove(dir, error)))
		return false;
	if (cleared) {
		receipt->version = -1;
		print_commit(settings, "cleared",
		             "the logins were cleared during this run, so its changes were discarded\n",
		             receipt);
	} else if (receipt->changes) {
		print_commit(settings, "committed",
		             "committed as version %" G_GINT64_FORMAT " (changes: %zu)\n", receipt);
	} else {
		print_commit(settings, "unchanged",
		             "nothing to commit: no export has found a change since version %" G_GINT64_FORMAT
		             "\n",
		             receipt);
	}
	return true;
}

bool command_commit(void *data, GError **error)
{
	const Settings *settings = data;
	g_auto(Desk) desk = { 0 };
	g_autoptr(Workdir) dir = NULL;
	g_autoptr(State) notes = state_new();
	Receipt receipt = { .version = -1, .notes = notes };

	if (!desk_open(&desk, settings, TOKEN_ANY, error) || !open_if_there(settings->dir, &dir, error) ||
	    (dir && workfiles_exist(dir) && !workdir_lock(dir, error)))
		return false;
	if (dir && workfiles_exist(dir))
		return commit_files(&desk, dir, &receipt, error);
	if (!settings->call.json)
		printf("%s: ", settings->dir);
	print_commit(settings, "no_files",
	             dir ? "nothing to commit: there are no work files\n"
	                 : "nothing to commit: there is no such folder; check --dir\n",
	             &receipt);
	return true;
}

static bool clear_files(Desk *desk, GError **error)
{
	g_autoptr(Workdir) dir = NULL;
	g_autoptr(GError) failure = NULL;

	if (!open_if_there(desk->settings->dir, &dir, error))
		return false;
	if (!dir || !workfiles_exist(dir))
		return true;
	if (!workdir_lock(dir, &failure)) {
		/* A resident agent sees the clear for itself. */
		if (!g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_AGAIN))
			g_propagate_error(error, g_steal_pointer(&failure));
		return failure != NULL;
	}

	g_autoptr(Work) work = workfiles_load(dir, desk->sites ? error : NULL);

	if (work && desk->settings->all_profiles && work->ledger.stamp.owner.names[OWNER_PROFILE]) {
		g_free(desk->owner.names[OWNER_PROFILE]);
		desk->owner.names[OWNER_PROFILE] = g_strdup(work->ledger.stamp.owner.names[OWNER_PROFILE]);
	}
	if (work && owner_conflict(&work->ledger.stamp.owner, &desk->owner) != OWNER_PARTS)
		return true;
	if (!desk->sites)
		return workfiles_remove(dir, error);

	/* The other sites' changes are still to be committed. */
	g_autoptr(Client) client =
		work ? settings_client(desk->settings, TOKEN_INTERNAL, &desk->owner, error) : NULL;

	return client && uplink_pull(work, client_service(client), &(bool){ false }, error) &&
	       workfiles_refresh(dir, work, error);
}

bool command_clear(void *data, GError **error)
{
	const Settings *settings = data;
	g_auto(Desk) desk = { 0 };

	if (!desk_open(&desk, settings, TOKEN_INTERNAL, error))
		return false;

	g_autoptr(Snapshot) reply = client_clear(desk.client, desk.sites, settings->all_profiles, error);

	if (!reply)
		return false;
	if (!clear_files(&desk, error)) {
		g_prefix_error(error, "the store is cleared, but not the work files: ");
		return false;
	}
	print_version(settings, "cleared, at version %" G_GINT64_FORMAT "\n", reply->stamp.version);
	return true;
}

bool command_token(void *data, GError **error)
{
	const Settings *settings = data;
	g_auto(Desk) desk = { 0 };
	g_auto(Buffer) reply = { 0 }, token = { 0 };

	if (!desk_open(&desk, settings, TOKEN_INTERNAL, error) ||
	    !client_mint(desk.client, settings->ttl_s, settings->read_only, desk.sites, &reply, error))
		return false;
	json_decode(&token, json_get(buffer_span(&reply), "token"));
	puts(settings->call.json ? g_strchomp(reply.data) : token.data);
	return true;
}
