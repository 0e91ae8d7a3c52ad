#include "cdp-agent/cli/commands.h"

#include "cdp-agent/formats/formats.h"
#include "cdp-agent/sync/workdir.h"

#define AT(member) offsetof(Settings, member)
#define DAY_S ((gint64)24 * 3600)

static const Option options[] = {
	{ "url", OPTION_TEXT, AT(url), "URL", "The service's address", .has_variable = true },
	{ "user", OPTION_TEXT, AT(names[OWNER_USER]), "ID", "Whose logins; a run token knows this itself",
	  .has_variable = true },
	{ "tenant", OPTION_TEXT, AT(names[OWNER_TENANT]), "ID",
	  "The user's tenant, if not '" OWNER_DEFAULT "'", .has_variable = true },
	{ "profile", OPTION_TEXT, AT(names[OWNER_PROFILE]), "NAME",
	  "Which of the user's sets of logins, if not '" OWNER_DEFAULT "'", .has_variable = true },
	{ "run-id", OPTION_TEXT, AT(run_id), "ID", "Names this run in the service's records",
	  .has_variable = true },
	{ "cdp", OPTION_TEXT, AT(cdp), "URL",
	  "The browser's http, ws or wss address (default " CDP_DEFAULT ")", .has_variable = true },
	{ "dir", OPTION_TEXT, AT(dir), "DIR", "The work folder", WORKDIR_DEFAULT, .has_variable = true },
	{ "site", OPTION_LIST, AT(sites), "HOST",
	  .help = "Only this host and its subdomains; may be repeated" },
	{ "owner", OPTION_TEXT, AT(owner), "UID:GID", .help = "Hand the work folder to the task's user" },
	{ "discard", OPTION_FLAG, AT(discard), .help = "Overwrite work that has not been committed" },
	{ "flush", OPTION_TEXT, AT(flush), "DIR",
	  .help = "First commit the user's remote browser, which works in DIR" },
	{ "wait", OPTION_NUMBER, AT(wait_s), "SECONDS",
	  "How long to wait for the browser (default 30 for inject and run, 5 for heal and hook, else 0)",
	  .max = DAY_S },
	{ "adopt", OPTION_FLAG, AT(adopt), .help = "Upload what the browser holds already" },
	{ "wipe", OPTION_FLAG, AT(wipe), .help = "Delete what the browser holds already" },
	{ "session-storage", OPTION_FLAG, AT(session_storage), .help = "Carry sessionStorage too" },
	{ "indexed-db-max", OPTION_NUMBER, AT(database_max_bytes), "BYTES",
	  "The largest IndexedDB database to carry; 0 for none", "1048576", true, 0, 1 << 26 },
	{ "final", OPTION_FLAG, AT(final), .help = "Also write final.json" },
	{ "keep", OPTION_FLAG, AT(keep), .help = "Keep the work files, so that the run can carry on" },
	{ "base-version", OPTION_NUMBER, AT(base_version), "N",
	  "The version that stage printed, in place of what the files say", .max = (gint64)1 << 52 },
	{ "all-profiles", OPTION_FLAG, AT(all_profiles), .help = "In each of the user's profiles" },
	{ "read-only", OPTION_FLAG, AT(read_only), .help = "Use the logins, and commit nothing" },
	{ "ttl", OPTION_NUMBER, AT(ttl_s), "SECONDS", "How long the token lasts (default 3600)", .min = 1,
	  .max = 30 * DAY_S },
	{ "launch", OPTION_FLAG, AT(launch),
	  .help = "Start Chromium on a temporary profile, on a free port or that of --cdp" },
	{ "chromium", OPTION_TEXT, AT(chromium.program), "PATH",
	  "The browser to start (default: Chromium or Chrome on PATH)", .has_variable = true },
	{ "chromium-arg", OPTION_LIST, AT(chromium.arguments), "ARG",
	  .help = "One more argument for it; may be repeated" },
	{ "headed", OPTION_FLAG, AT(chromium.headed), .help = "Give it a window" },
	{ "no-sandbox", OPTION_FLAG, AT(chromium.no_sandbox),
	  .help = "Turn its sandbox off, as some containers need; automatic as root" },
	{ "dry-run", OPTION_FLAG, AT(dry_run), .help = "Only say what the file holds; needs no service" },
	{ "format", OPTION_TEXT, AT(format), "NAME", "One of: " FORMAT_NAMES, .default_value = "authstate" },
	{ "output", OPTION_TEXT, AT(output), "FILE",
	  .help = "Write this file, with mode 0600, in place of standard output" },
	{ "json", OPTION_FLAG, AT(call.json), .help = "Print the result as one line of JSON" },
	{ 0 },
};

#define WHO "user tenant profile run-id "
#define SERVICE "url! " WHO
#define BROWSER "cdp dir wait adopt wipe session-storage indexed-db-max "

static const Command commands[] = {
	{ "run", "url " WHO BROWSER "site read-only launch chromium chromium-arg headed no-sandbox json",
	  "[-- COMMAND...]", "Keep a browser in step, until COMMAND ends or until SIGTERM", command_run },
	{ "stage", SERVICE "dir site owner discard flush cdp indexed-db-max json", NULL,
	  "Put the stored logins in a work folder, and print their version", command_stage },
	{ "inject", BROWSER "json", NULL, "Wait for the browser, and put the logins into it",
	  command_inject },
	{ "heal", BROWSER "json", NULL, "Before a tool call: put them in again if the browser lost them",
	  command_heal },
	{ "export", BROWSER "final json", NULL, "After a tool call: save what the browser has changed",
	  command_export },
	{ "commit", SERVICE "dir site keep base-version json", NULL,
	  "Send a work folder's changes to the service, and remove its files", command_commit },
	{ "clear", SERVICE "dir site all-profiles json", NULL, "Delete the stored logins, and the work files",
	  command_clear },
	{ "hook", BROWSER "json", NULL, "Heal or export for the Claude Code hook event on standard input",
	  command_hook },
	{ "token", SERVICE "ttl read-only site json", NULL, "Print a run token for an executor",
	  command_token },
	{ "import", "url " WHO "site dry-run json", "FILE",
	  "Add the logins in another tool's file, or with - in standard input, to the store",
	  command_import },
	{ "dump", SERVICE "site format output json", NULL,
	  "Write the stored logins as a file for another tool", command_dump },
	{ "ls", SERVICE "site json", NULL, "List the stored sites, with counts and expiry", command_ls },
	{ "status", "dir json", NULL, "Show what this run has synced and skipped", command_status },
	{ "doctor", "url " WHO "cdp dir json", NULL,
	  "Check the service, the token, the browser and the work folder", command_doctor },
	{ 0 },
};

const Program cdp_agent = {
	.name = "cdp-agent",
	.summary = "Carries a user's logins between authstate and Chromium.",
	.notes = "Tokens come from AUTHSTATE_RUN_TOKEN or AUTHSTATE_TOKEN, or from the file that "
		 "AUTHSTATE_RUN_TOKEN_FILE\n"
		 "or AUTHSTATE_TOKEN_FILE names. Exit status: 0 done, 1 failed, 2 wrong call.",
	.options = options,
	.commands = commands,
	.short_options = (const char *const[]){ "output", NULL },
	.settings_size = sizeof(Settings),
};
