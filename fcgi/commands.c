#include "fcgi/internal_token.h"
#include "fcgi/migrate.h"
#include "fcgi/settings.h"
#include "fcgi/supervisor.h"
#include "fcgi/upkeep.h"

#include <stdio.h>

#define AT(member) offsetof(Settings, member)
#define MAX_LIMIT_BYTES 1000000000
#define HOUR_MS 3600000

static const Option options[] = {
	{ "database-url", OPTION_TEXT, AT(database.url), "URL", "PostgreSQL connection string",
	  .has_variable = true },
	{ "database-timeout-ms", OPTION_NUMBER, AT(database.timeout_ms), "N",
	  "Longest wait for a word from the database", "15000", true, 100, HOUR_MS },
	{ "lock-timeout-ms", OPTION_NUMBER, AT(database.lock_timeout_ms), "N",
	  "Longest wait for a profile that another writer has locked", "2000", true, 20, HOUR_MS },
	{ "key-file", OPTION_TEXT, AT(key_file), "FILE", "The master keys", .has_variable = true },
	{ "socket", OPTION_TEXT, AT(socket), "PATH", "Unix socket that nginx connects to",
	  "/run/authstate/authstated.sock", .has_variable = true },
	{ "socket-group", OPTION_TEXT, AT(socket_group), "GROUP",
	  "Group that may use the socket: that of nginx's workers", .has_variable = true },
	{ "workers", OPTION_NUMBER, AT(workers), "N", "Worker processes, each with one database connection",
	  "4", true, 1, 1024 },
	{ "request-timeout", OPTION_NUMBER, AT(request_timeout_s), "SECONDS",
	  "After this long on one request, a worker is replaced", "60", true, 1, 3600 },
	{ "max-host-bytes", OPTION_NUMBER, AT(limits.host_bytes), "N", "Most that one host may store",
	  "16777216", true, 1, MAX_LIMIT_BYTES },
	{ "max-profile-bytes", OPTION_NUMBER, AT(limits.profile_bytes), "N",
	  "Most that one profile may store", "33554432", true, 1, MAX_LIMIT_BYTES },
	{ "max-request-bytes", OPTION_NUMBER, AT(limits.request_bytes), "N", "Largest request body",
	  "67108864", true, 1, MAX_LIMIT_BYTES },
	{ "max-depth", OPTION_NUMBER, AT(limits.depth), "N", "Deepest nesting of JSON", "64", true, 8, 256 },
	{ "nginx-file", OPTION_TEXT, AT(nginx_file), "FILE", "Where nginx's file of token digests goes",
	  "/etc/nginx/authstate/token.conf", .has_variable = true },
	{ "stdin", OPTION_FLAG, AT(from_stdin),
	  .help = "Use the token on standard input instead of making one" },
	{ "replace", OPTION_FLAG, AT(replace), .help = "Overwrite nginx's file, which ends the old token" },
	{ "add", OPTION_FLAG, AT(add),
	  .help = "Add the new one beside the one in use, to start a change-over" },
	{ "retire", OPTION_FLAG, AT(retire),
	  .help = "Only delete the old token or keys, to end a change-over" },
	{ "idle-days", OPTION_NUMBER, AT(idle_days), "N",
	  "Also clear the profiles that have had no commit for this long", .min = 1, .max = 36500 },
	{ 0 },
};

static bool serve(void *settings, GError **error)
{
	return supervisor_serve(settings, error);
}

static bool add_key(const char *path, GError **error)
{
	g_autoptr(KeyFile) keys = key_file_load(path, error);

	if (!keys || !key_file_add_next(keys, error))
		return false;
	printf("Added the next key to %s. Back the file up, copy it to every other host, and then run "
	       "'authstated rotate-key'.\n",
	       path);
	return true;
}

static bool keygen(void *data, GError **error)
{
	const Settings *settings = data;

	if (settings->add)
		return add_key(settings->key_file, error);
	if (!key_file_create(settings->key_file, error))
		return false;
	printf("Wrote %s. Back it up apart from the database: without it no stored login can be read.\n",
	       settings->key_file);
	return true;
}

static bool token(void *data, GError **error)
{
	const Settings *settings = data;
	TokenPlace place = settings->add ? TOKEN_BESIDE : settings->replace ? TOKEN_INSTEAD : TOKEN_FIRST;
	g_auto(Buffer) secret = { 0 };

	if (settings->replace + settings->add + settings->retire > 1 ||
	    (settings->retire && settings->from_stdin))
		return command_misuse(error,
		                      "give one of --replace, --add and --retire, and no token to retire");
	if (settings->retire)
		return internal_token_retire(settings->nginx_file, error);
	if (!settings->from_stdin)
		internal_token_generate(&secret);
	else if (!internal_token_read(STDIN_FILENO, &secret, error))
		return false;
	if (!internal_token_install(buffer_span(&secret), settings->nginx_file, place, error))
		return false;
	if (!settings->from_stdin)
		puts(secret.data);
	return true;
}

static bool migrate(void *data, GError **error)
{
	const Settings *settings = data;
	int applied;

	if (!migrate_database(settings->database.url, &applied, error))
		return false;
	printf("The schema is at version %d (%d applied now).\n", migrate_known_version(), applied);
	return true;
}

#define STORE "database-url! key-file! database-timeout-ms lock-timeout-ms"

static const Command commands[] = {
	{ "serve",
	  STORE " socket socket-group workers request-timeout max-host-bytes max-profile-bytes "
	        "max-request-bytes max-depth",
	  NULL, "Serve the API to nginx until SIGTERM or SIGINT", serve },
	{ "keygen", "key-file! add", NULL, "Write a new master key file, or add the next key to it", keygen },
	{ "token", "nginx-file stdin replace add retire", NULL,
	  "Print a new internal token, and write nginx's file for it", token },
	{ "migrate", "database-url!", NULL, "Create or upgrade the database's tables", migrate },
	{ "rotate-key", STORE " retire", NULL,
	  "Put the key from 'keygen --add' to use, and re-seal every profile with it", upkeep_rotate_key },
	{ "prune", STORE " idle-days", NULL, "Remove the cookies that expired over 30 days ago",
	  upkeep_prune },
	{ "check", STORE, NULL, "Open every stored row, and name those that fail", upkeep_check },
	{ 0 },
};

const Program authstated = {
	.name = "authstated",
	.summary = "Keeps each user's browser logins encrypted in PostgreSQL, behind nginx.",
	.notes = "Exit status: 0 done, 1 failed, 2 wrong call.",
	.options = options,
	.commands = commands,
	.settings_size = sizeof(Settings),
};
