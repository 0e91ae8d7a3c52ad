#include "fcgi/db.h"

#include "fcgi/migrate.h"
#include "lib/buffer.h"

#define LARGE_BYTES ((size_t)1024 * 1024)

typedef struct {
	Statement statement;
	int count;
	const char *values[DB_MAX_PARAMS];
	int lengths[DB_MAX_PARAMS];
} Query;

struct Db {
	char *url;
	PGconn *connection;
	GArray *queue;
	GPtrArray *batches; /* the results of each db_run() */
	bool buffers_grew;
};

/* A prepared statement's name. */
#define NAME(statement) ((char[]){ 'a', 's', (char)('a' + (statement)), '\0' })

Db *db_new(const char *url)
{
	Db *db = g_new0(Db, 1);

	db->url = g_strdup(url);
	db->queue = g_array_new(FALSE, FALSE, sizeof(Query));
	db->batches = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	return db;
}

static void disconnect(Db *db)
{
	g_clear_pointer(&db->connection, PQfinish);
	db->buffers_grew = false;
}

void db_free(Db *db)
{
	disconnect(db);
	g_ptr_array_unref(db->batches);
	g_array_unref(db->queue);
	g_free(db->url);
	g_free(db);
}

static bool ensure_connected(Db *db, GError **error)
{
	if (db->connection)
		return true;

	g_autoptr(PGconn) connection = connection_open(db->url, error);

	if (!connection || !migrate_check(connection, error))
		return false;
	for (Statement statement = 0; statement < SQL_COUNT; statement++) {
		g_autoptr(PGresult) result =
			PQprepare(connection, NAME(statement), statements[statement], 0, NULL);

		if (!connection_check(connection, result, error))
			return false;
	}
	PQenterPipelineMode(connection);
	db->connection = g_steal_pointer(&connection);
	return true;
}

void db_queue(Db *db, Statement statement, const Span *params, size_t count)
{
	Query query = { statement, (int)count, { 0 }, { 0 } };

	for (size_t i = 0; i < count; i++) {
		query.values[i] = params[i].data;
		query.lengths[i] = (int)params[i].len;
		db->buffers_grew |= params[i].len > LARGE_BYTES;
	}
	g_array_append_val(db->queue, query);
}

static bool send_queue(Db *db)
{
	static const int binary[DB_MAX_PARAMS] = { 1, 1, 1, 1, 1, 1, 1, 1 };

	ARRAY_FOR_EACH(const Query, query, db->queue)
		if (!PQsendQueryPrepared(db->connection, NAME(query->statement), query->count, query->values,
		                         query->lengths, binary, 1))
			return false;
	return PQpipelineSync(db->connection);
}

static bool exchange(Db *db, GPtrArray *results, GError **error)
{
	if (!send_queue(db))
		return connection_check(db->connection, NULL, error);

	/* Each statement gives its result and then NULL; the last result is that of the sync. */
	for (guint i = 0; i <= db->queue->len; i++) {
		PGresult *result = PQgetResult(db->connection);

		g_ptr_array_add(results, result);
		if (!connection_check(db->connection, result, error))
			return false;
		db->buffers_grew |= PQresultMemorySize(result) > LARGE_BYTES;
		if (i < db->queue->len)
			PQclear(PQgetResult(db->connection));
	}
	return true;
}

static PGresult **attempt(Db *db, GError **error)
{
	GPtrArray *results = g_ptr_array_new_with_free_func((GDestroyNotify)PQclear);

	g_ptr_array_add(db->batches, results);
	if (ensure_connected(db, error) && exchange(db, results, error))
		return (PGresult **)results->pdata;

	/* A new connection is the one sure way out of a failed pipeline and its transaction. */
	disconnect(db);
	return NULL;
}

PGresult **db_run(Db *db, GError **error)
{
	/* Only using a connection shows that it died while idle. A request's first batch commits
	 * nothing, so it is safe to send again. */
	bool may_be_stale = db->connection && db->batches->len == 0;
	PGresult **results = may_be_stale ? attempt(db, NULL) : NULL;

	if (!results)
		results = attempt(db, error);
	g_array_set_size(db->queue, 0);
	return results;
}

void db_finish(Db *db)
{
	g_array_set_size(db->queue, 0);
	if (db->connection && PQtransactionStatus(db->connection) != PQTRANS_IDLE) {
		db_queue(db, SQL_ROLLBACK, NULL, 0);
		db_run(db, NULL);
	}
	g_ptr_array_set_size(db->batches, 0);
}

void db_shrink(Db *db)
{
	if (db->buffers_grew)
		disconnect(db);
}

Span db_value(const PGresult *result, int row, int column)
{
	if (PQgetisnull(result, row, column))
		return SPAN_NONE;
	return (Span){ PQgetvalue(result, row, column), (size_t)PQgetlength(result, row, column) };
}

gint64 db_number(const PGresult *result, int row, int column)
{
	Span bytes = db_value(result, row, column);

	return span_take_number(&bytes);
}
