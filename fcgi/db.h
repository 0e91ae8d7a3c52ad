/* A worker's one database connection. Statements are queued, then sent together in one round trip. */
#pragma once

#include "fcgi/connection.h"
#include "fcgi/statements.h"

#define DB_MAX_PARAMS 8

typedef struct Db Db;

/* Connects at first need, and again whenever the connection was lost. */
Db *db_new(const char *url);
void db_free(Db *db);

/* The parameters' bytes must stay until db_run(). An absent span is NULL. */
void db_queue(Db *db, Statement statement, const Span *params, size_t count);

/* Runs the queue, and returns a PGresult for each statement. The results last until db_finish(). */
PGresult **db_run(Db *db, GError **error);

/* Ends a request: drops its results, and rolls back what was not committed. */
void db_finish(Db *db);

/* Gives back the memory that large rows made libpq take. */
void db_shrink(Db *db);

Span db_value(const PGresult *result, int row, int column);
gint64 db_number(const PGresult *result, int row, int column);
