/* Connecting to PostgreSQL, and its errors. */
#pragma once

#include "lib/problem.h"

#include <libpq-fe.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGconn, PQfinish)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

/* Checks the string's syntax without connecting, and without repeating a password in the message. */
bool connection_check_url(const char *url, GError **error);

PGconn *connection_open(const char *url, GError **error);

/* Turns a failed result, or NULL, into an error. No message holds a value from the query. */
bool connection_check(PGconn *connection, const PGresult *result, GError **error);
