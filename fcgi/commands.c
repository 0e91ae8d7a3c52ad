#include "fcgi/internal_token.h"
#include "fcgi/keyring.h"
#include "fcgi/migrate.h"
#include "fcgi/settings.h"
#include "fcgi/supervisor.h"

#include <stdio.h>

#define AT(member) offsetof(Settings, member)
#define MAX_LIMIT_BYTES 1000000000

static const Option options[] = {
	{ "database-url", OPTION_TEXT, AT(database_url), "URL", "PostgreSQL connection string",
	  .has_variable = true },
	{ "key-file", OPTION_TEXT, AT(key_file), "FILE", "The master keys", .has_variable = true },
	{ "socket", OPTION_TEXT, AT(socket), "PATH", "Unix socket that nginx connects to",
	  "/run/authstate/authstated.sock", .has_variable = true },
	{ "socket-group", OPTION_TEXT, AT(socket_group), "GROUP",
	  "Group that may use the socket: that of nginx's workers", .has_variable = true },
	{ "workers", OPTION_NUMBER, AT(workers), "N", "Worker processes, each with one database connection",
	  "4", true, 1, 1024 },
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
	{ 0 },
};

static bool serve(void *settings, GError **error)
{
	return supervisor_serve(settings, error);
}

static bool keygen(void *data, GError **error)
{
	const Settings *settings = data;

	if (!keyring_create(settings->key_file, error))
		return false;
	printf("Wrote %s. Back it up apart from the database: without it no stored login can be read.\n",
	       settings->key_file);
	return true;
}

static bool token(void *data, GError **error)
{
	const Settings *settings = data;
	g_auto(Buffer) secret = { 0 };

	if (!settings->from_stdin)
		internal_token_generate(&secret);
	else if (!internal_token_read(STDIN_FILENO, &secret, error))
		return false;
	if (!internal_token_install(buffer_span(&secret), settings->nginx_file, settings->replace, error))
		return false;
	if (!settings->from_stdin)
		puts(secret.data);
	return true;
}

static bool migrate(void *data, GError **error)
{
	const Settings *settings = data;
	int applied;

	if (!migrate_database(settings->database_url, &applied, error))
		return false;
	printf("The schema is at version %d (%d applied now).\n", migrate_known_version(), applied);
	return true;
}

static const Command commands[] = {
	{ "serve",
	  "database-url! key-file! socket socket-group workers max-host-bytes max-profile-bytes "
	  "max-request-bytes max-depth",
	  NULL, "Serve the API to nginx until SIGTERM or SIGINT", serve },
	{ "keygen", "key-file!", NULL, "Write a new master key file", keygen },
	{ "token", "nginx-file stdin replace", NULL,
	  "Print a new internal token, and write nginx's file for it", token },
	{ "migrate", "database-url!", NULL, "Create or upgrade the database's tables", migrate },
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
