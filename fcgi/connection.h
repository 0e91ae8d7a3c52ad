/* Connecting to PostgreSQL, waiting for it, and its errors. */
#pragma once

#include "lib/problem.h"

#include <libpq-fe.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGconn, PQfinish)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

/* Checks the string's syntax without connecting, and without repeating a password in the message. */
bool connection_check_url(const char *url, GError **error);

/* Of several hosts it takes the first that accepts writes, unless the URL says otherwise. */
PGconn *connection_open(const char *url, GError **error);

typedef enum {
	AWAIT_SENT,  /* nothing is left to send */
	AWAIT_RESULT /* PQgetResult() will not block */
} Awaited;

/* Sends and receives on a non-blocking connection until then, or until the connection fails.
 * Returns false once the server has been silent for `timeout_ms`. */
bool connection_await(PGconn *connection, Awaited awaited, int timeout_ms);

/* Whether a result failed with an SQLSTATE that starts with one of the space-separated `prefixes`. */
bool connection_failed_with(const PGresult *result, const char *prefixes);

/* Turns a failed result, or NULL, into an error. No message holds a value from the query. */
bool connection_check(PGconn *connection, const PGresult *result, GError **error);
