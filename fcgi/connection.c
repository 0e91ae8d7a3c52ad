#include "fcgi/connection.h"

#include "common/clock.h"

#include <poll.h>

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
	const char *const names[] = { "connect_timeout", "target_session_attrs", "application_name",
		                      "dbname",          "client_encoding",      NULL };
	const char *const values[] = { "3", "read-write", "authstated", url, "UTF8", NULL };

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

bool connection_await(PGconn *connection, Awaited awaited, int timeout_ms)
{
	for (Deadline deadline = deadline_in(timeout_ms);;) {
		int unsent = PQflush(connection);

		/* After a failure libpq has an error to give at once. */
		if (unsent < 0 || (awaited == AWAIT_SENT ? !unsent : !PQisBusy(connection)))
			break;

		struct pollfd socket = { PQsocket(connection), unsent ? POLLIN | POLLOUT : POLLIN, 0 };

		if (poll(&socket, 1, deadline_left_ms(deadline)) > 0)
			deadline = deadline_in(timeout_ms);
		else if (deadline_passed(deadline))
			return false;
		if (!PQconsumeInput(connection))
			break;
	}
	return true;
}

bool connection_failed_with(const PGresult *result, const char *prefixes)
{
	const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);

	for (size_t len; sqlstate && *prefixes; prefixes += len + (prefixes[len] == ' ')) {
		len = strcspn(prefixes, " ");
		if (strncmp(sqlstate, prefixes, len) == 0)
			return true;
	}
	return false;
}

/* Failures that pass: the connection, resources, shutdown, deadlock, timeouts, a standby. */
#define PASSING "08 53 57 40 55P03 25P03 25006"

bool connection_check(PGconn *connection, const PGresult *result, GError **error)
{
	ExecStatusType status = PQresultStatus(result);
	const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);

	if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || status == PGRES_PIPELINE_SYNC)
		return true;
	if (!sqlstate)
		return problem_set(error, PROBLEM_DATABASE_UNAVAILABLE, "cannot reach the database: %s",
		                   PQerrorMessage(connection));
	return problem_set(
		error,
		connection_failed_with(result, PASSING) ? PROBLEM_DATABASE_UNAVAILABLE : PROBLEM_INTERNAL,
		"the database says: %s (%s)", PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY), sqlstate);
}
