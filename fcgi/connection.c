#include "fcgi/connection.h"

bool connection_check_url(const char *url, GError **error)
{
	PQconninfoOption *options = PQconninfoParse(url, NULL);
	bool valid = options != NULL;

	PQconninfoFree(options);
	return valid ||
	       problem_set(
		       error, PROBLEM_INTERNAL,
		       "the database URL must look like postgresql://user@host/name or host=... dbname=...");
}

static void ignore_notice(void *data, const char *message)
{
}

PGconn *connection_open(const char *url, GError **error)
{
	/* What the URL sets overrides the values before it. */
	const char *const names[] = { "connect_timeout", "application_name", "dbname", "client_encoding",
		                      NULL };
	const char *const values[] = { "5", "authstated", url, "UTF8", NULL };

	if (!connection_check_url(url, error))
		return NULL;

	g_autoptr(PGconn) connection = PQconnectdbParams(names, values, true);

	if (PQstatus(connection) != CONNECTION_OK) {
		connection_check(connection, NULL, error);
		return NULL;
	}
	PQsetNoticeProcessor(connection, ignore_notice, NULL);
	return g_steal_pointer(&connection);
}

/* Failures that pass: the connection, resources, shutdown, deadlock, a lock's timeout, a standby. */
static bool is_passing(const char *sqlstate)
{
	static const char *const prefixes[] = { "08", "53", "57", "40", "55P03", "25006" };

	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (g_str_has_prefix(sqlstate, prefixes[i]))
			return true;
	return false;
}

bool connection_check(PGconn *connection, const PGresult *result, GError **error)
{
	ExecStatusType status = PQresultStatus(result);
	const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);

	if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || status == PGRES_PIPELINE_SYNC)
		return true;
	if (!sqlstate)
		return problem_set(error, PROBLEM_DATABASE_UNAVAILABLE, "cannot reach the database: %s",
		                   PQerrorMessage(connection));
	return problem_set(error, is_passing(sqlstate) ? PROBLEM_DATABASE_UNAVAILABLE : PROBLEM_INTERNAL,
	                   "the database says: %s (%s)", PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY),
	                   sqlstate);
}
