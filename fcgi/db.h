/* A worker's one database connection. Statements are queued, then sent together in one round trip.
 * Every wait has a deadline. Reads fail within a second of the schema becoming other than the one that this
 * program knows; a transaction must check that for itself.
 */
#pragma once

#include "fcgi/connection.h"
#include "fcgi/settings.h"
#include "fcgi/statements.h"

#define DB_MAX_PARAMS 9

typedef struct Db Db;

/* Connects at first need, and again whenever the connection was lost. The settings must outlive it. */
Db *db_new(const DbSettings *settings);
void db_free(Db *db);

/* Queues the start of a transaction. `subject` stands for the locks that it will take: after a wait for those
 * has timed out, later ones give up almost at once, until one of them commits. */
void db_begin(Db *db, guint subject);

/* The parameters' bytes must stay until db_run(). An absent span is NULL. */
void db_queue(Db *db, Statement statement, const Span *params, size_t count);

/* Runs the queue, and returns a PGresult for each statement, then NULL. They last until db_finish(). */
PGresult **db_run(Db *db, GError **error);

/* Ends a request: drops its results, and rolls back what was not committed. */
void db_finish(Db *db);

/* Gives back the memory that large rows made libpq take. */
void db_shrink(Db *db);

Span db_value(const PGresult *result, int row, int column);
gint64 db_number(const PGresult *result, int row, int column);
