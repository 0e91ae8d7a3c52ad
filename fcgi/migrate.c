#include "fcgi/migrate.h"

#include "common/embedded.h"

extern const Embedded migrations[];

int migrate_known_version(void)
{
	int version = 0;

	while (migrations[version].name)
		version++;
	return version;
}

static bool execute(PGconn *connection, const char *sql, GError **error)
{
	g_autoptr(PGresult) result = PQexec(connection, sql);

	return connection_check(connection, result, error);
}

static bool query_number(PGconn *connection, const char *sql, int *number, GError **error)
{
	g_autoptr(PGresult) result = PQexec(connection, sql);

	if (!connection_check(connection, result, error))
		return false;
	*number = (int)g_ascii_strtoll(PQgetvalue(result, 0, 0), NULL, 10);
	return true;
}

static bool stored_version(PGconn *connection, int *version, GError **error)
{
	return query_number(connection, "SELECT count(to_regclass('authstate_migrations'))", version,
	                    error) &&
	       (!*version ||
	        query_number(connection, "SELECT count(*) FROM authstate_migrations", version, error));
}

static bool apply(PGconn *connection, const Embedded *migration, GError **error)
{
	if (!execute(connection, migration->text, error)) {
		g_prefix_error(error, "%s: ", migration->name);
		return false;
	}

	g_autoptr(PGresult) result =
		PQexecParams(connection, "INSERT INTO authstate_migrations (name) VALUES ($1)", 1, NULL,
	                     &migration->name, NULL, NULL, 0);

	return connection_check(connection, result, error);
}

bool migrate_database(const char *url, int *applied, GError **error)
{
	g_autoptr(PGconn) connection = connection_open(url, error);
	int version;

	/* Whoever waited for the lock must see what its holder applied. */
	if (!connection ||
	    !execute(connection,
	             "BEGIN ISOLATION LEVEL READ COMMITTED; "
	             "SELECT pg_advisory_xact_lock(hashtext('authstate_migrations'))",
	             error) ||
	    !stored_version(connection, &version, error))
		return false;
	*applied = 0;
	if (version >= migrate_known_version())
		return migrate_check_version(version, error);

	/* Each of the workers' writes reads this table first, so none of them straddles a migration. */
	if (version && !execute(connection, "LOCK TABLE authstate_migrations", error))
		return false;
	for (; migrations[version + *applied].name; (*applied)++)
		if (!apply(connection, &migrations[version + *applied], error))
			return false;
	return execute(connection, "COMMIT", error);
}

bool migrate_check_version(int version, GError **error)
{
	int known = migrate_known_version();

	return version == known ||
	       problem_set(error, PROBLEM_DATABASE_UNAVAILABLE,
	                   "the database's schema is at version %d, and this authstated is for %d; %s",
	                   version, known, version > known ? "upgrade it" : "run 'authstated migrate'");
}
