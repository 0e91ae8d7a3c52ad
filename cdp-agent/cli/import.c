/* Adds the logins in a file to the store, in one commit. */
#include "cdp-agent/cli/commands.h"

#include "cdp-agent/cli/desk.h"
#include "cdp-agent/cli/remarks.h"
#include "cdp-agent/sync/notes.h"
#include "common/clock.h"
#include "common/file.h"
#include "lib/commit.h"

#include <stdio.h>

#define MAX_FILE_BYTES ((size_t)256 << 20)

static const Format *read_file(const char *path, Transfer *transfer, GError **error)
{
	bool piped = strcmp(path, "-") == 0;
	const char *name = piped ? "standard input" : path;
	g_auto(Buffer) file = { 0 };

	if (!(piped ? file_read_fd(STDIN_FILENO, name, MAX_FILE_BYTES, &file, error)
	            : file_read(path, MAX_FILE_BYTES, &file, error)))
		return NULL;

	const Format *format = formats_read(buffer_span(&file), transfer, error);

	if (!format)
		g_prefix_error(error, "cannot import %s: ", name);
	return format;
}

/* With an empty base and no ages, each entry replaces what is stored under its key, and nothing else moves.
 */
static Commit *plan_commit(const Snapshot *stored, Transfer *transfer)
{
	Commit *commit = commit_new();

	commit->base_version = stored->stamp.version;
	STATE_FOR_EACH(entry, transfer->state) {
		if (!sites_cover(stored->stamp.sites, entry->scope.name)) {
			transfer_remark_on(transfer, entry, REASON_SITE_NOT_ALLOWED);
			state_remove(transfer->state, entry);
		} else if (!entry_equal(state_find(stored->state, entry), entry)) {
			state_put(commit->export.entries, entry);
		}
	}
	return commit;
}

static bool store(const Desk *desk, Transfer *transfer, Receipt *receipt, GError **error)
{
	g_autoptr(Snapshot) stored = desk_snapshot(desk, error);

	if (!stored)
		return false;

	Service *service = client_service(desk->client);
	g_autoptr(Commit) commit = plan_commit(stored, transfer);
	g_auto(Buffer) body = { 0 };
	g_autofree char *host = NULL;

	receipt->version = stored->stamp.version;
	receipt->changes = state_count(commit->export.entries);
	if (!receipt->changes)
		return true;
	commit->run_id = g_strdup(service->run_id);
	commit_write(&body, commit);

	g_autoptr(Snapshot) reply = service->commit(service, buffer_span(&body), &host, error);

	if (!reply)
		return false;
	receipt->version = reply->stamp.version;
	notes_add_all(receipt->notes, reply->skipped);
	return true;
}

static void print_json(const Format *format, const Transfer *transfer, const Receipt *receipt)
{
	json_object *report = remarks_report(format, transfer);
	g_autoptr(json_object) refused = notes_to_json(receipt->notes);
	bool dry = receipt->version < 0;

	for (size_t i = 0; i < json_object_array_length(refused); i++)
		json_object_array_add(json_object_object_get(report, "skipped"),
		                      json_object_get(json_object_array_get_idx(refused, i)));
	json_object_object_add(report, "outcome",
	                       jsonc_string(dry                ? "dry_run"
	                                    : receipt->changes ? "committed"
	                                                       : "unchanged"));
	if (!dry) {
		json_object_object_add(report, "version", json_object_new_int64(receipt->version));
		json_object_object_add(report, "changes", json_object_new_uint64(receipt->changes));
	}
	jsonc_print(report);
}

static void print_text(const Format *format, const Transfer *transfer, const Receipt *receipt)
{
	g_autofree char *counts = remarks_count(transfer);

	if (receipt->version < 0)
		printf("would import %s (%s format)\n", counts, format->name);
	else
		printf("imported %s (%s format): %zu new or changed, at version %" G_GINT64_FORMAT "\n",
		       counts, format->name, receipt->changes, receipt->version);
	fflush(stdout);
	if (transfer->sites && !state_count(transfer->state))
		command_say("the file has nothing to take for the sites that --site names");
	remarks_say(transfer);
	notes_say(receipt->notes);
}

bool command_import(void *data, GError **error)
{
	const Settings *settings = data;
	char **arguments = settings->call.arguments;
	g_auto(Desk) desk = { 0 };

	if (g_strv_length(arguments) != 1)
		return command_misuse(error, "name one file to import, or - for standard input");
	if (!settings->dry_run && !settings->url)
		return command_misuse(error, "give --url or set AUTHSTATE_URL");
	if (!(settings->dry_run ? settings_sites(settings, &desk.sites, error)
	                        : desk_open(&desk, settings, TOKEN_ANY, error)))
		return false;

	g_auto(Transfer) transfer = transfer_of(desk.sites, clock_now_ms());
	g_autoptr(State) notes = state_new();
	Receipt receipt = { .version = -1, .notes = notes };
	const Format *format = read_file(arguments[0], &transfer, error);

	if (!format || (!settings->dry_run && !store(&desk, &transfer, &receipt, error)))
		return false;
	(settings->call.json ? print_json : print_text)(format, &transfer, &receipt);
	return true;
}
