#include "fcgi/db.h"

#include "common/clock.h"
#include "fcgi/migrate.h"
#include "lib/buffer.h"

#define LARGE_BYTES ((size_t)1024 * 1024)

/* libpq moves all that is unsent after each partial write, so it gets a large batch in parts. */
#define UNSENT_BYTES ((size_t)256 * 1024)

/* How long reads go on trusting the last look at the schema. */
#define GUARD_EVERY_MS 1000

/* After the database has kept a worker waiting this long in vain, requests fail at once for as long again. */
#define REST_MS 1000

#define IMPATIENT_MS 20
#define STUCK_SLOTS 256

typedef struct {
	Statement statement;
	int count;
	const char *values[DB_MAX_PARAMS];
	int lengths[DB_MAX_PARAMS];
	size_t bytes;
	bool prepares; /* it gives two results, the first of them for being prepared */
} Query;

typedef struct {
	PGconn *connection;
	/* The server's process is known to be this connection's alone. Behind a pooler it is not, so no
	 * statement is prepared and no setting outlasts its transaction. */
	bool direct;
	bool settled; /* the timeouts are set for the rest of the connection */
	bool prepared[SQL_COUNT];
	bool buffers_grew;
	Deadline guard_due;
} Session;

struct Db {
	const DbSettings *settings;
	Session session;
	GArray *queue;
	GPtrArray *batches; /* the results of each db_run() */
	Deadline rests_until;
	bool was_cut_off; /* the last attempt lost its connection, or found a standby */
	guint subject;    /* of the open transaction, or 0 */
	guint stuck[STUCK_SLOTS];
	Buffer guard_params;
};

/* A prepared statement's name. */
#define NAME(statement) ((char[]){ 'a', 's', (char)('a' + (statement)), '\0' })

Db *db_new(const DbSettings *settings)
{
	Db *db = g_new0(Db, 1);

	db->settings = settings;
	db->queue = g_array_new(FALSE, FALSE, sizeof(Query));
	db->batches = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	return db;
}

static void disconnect(Db *db)
{
	PQfinish(db->session.connection);
	db->session = (Session){ 0 };
}

void db_free(Db *db)
{
	disconnect(db);
	g_ptr_array_unref(db->batches);
	g_array_unref(db->queue);
	buffer_clear(&db->guard_params);
	g_free(db);
}

static bool ensure_connected(Db *db, GError **error)
{
	if (db->session.connection)
		return true;
	if (!deadline_passed(db->rests_until))
		return problem_set(error, PROBLEM_DATABASE_UNAVAILABLE,
		                   "the database did not answer just now");

	Deadline slow = deadline_in(REST_MS);
	PGconn *connection = db->session.connection = connection_open(db->settings->url, error);

	if (!connection && deadline_passed(slow))
		db->rests_until = deadline_in(REST_MS);
	return connection && ((PQsetnonblocking(connection, 1) == 0 && PQenterPipelineMode(connection)) ||
	                      connection_check(connection, NULL, error));
}

static Query query_of(Statement statement, const Span *params, size_t count)
{
	Query query = { .statement = statement, .count = (int)count };

	for (size_t i = 0; i < count; i++) {
		query.values[i] = params[i].data;
		query.lengths[i] = (int)params[i].len;
		query.bytes += params[i].len;
	}
	return query;
}

void db_queue(Db *db, Statement statement, const Span *params, size_t count)
{
	Query query = query_of(statement, params, count);

	g_array_append_val(db->queue, query);
}

void db_begin(Db *db, guint subject)
{
	db->subject = subject ? subject : 1;
	db_queue(db, SQL_BEGIN, NULL, 0);
}

static guint *stuck_slot(Db *db)
{
	return &db->stuck[db->subject % STUCK_SLOTS];
}

/* Puts SQL_GUARD first in the transaction that the queue starts, if it is due. Returns where, or -1. */
static int add_guard(Db *db)
{
	Session *session = &db->session;
	bool writes = g_array_index(db->queue, Query, 0).statement == SQL_BEGIN;
	bool impatient = writes && *stuck_slot(db) == db->subject;
	bool lasts = session->direct && !writes;
	bool due = writes ? impatient : deadline_passed(session->guard_due);

	if (PQtransactionStatus(session->connection) != PQTRANS_IDLE || (session->settled && !due))
		return -1;
	if (lasts) {
		session->settled = true;
		session->guard_due = deadline_in(GUARD_EVERY_MS);
	}

	Buffer *numbers = &db->guard_params;

	buffer_truncate(numbers, 0);
	buffer_add_number(numbers, impatient ? IMPATIENT_MS : db->settings->lock_timeout_ms);
	buffer_add_number(numbers, db->settings->timeout_ms);

	Span params[] = { { numbers->data, sizeof(gint64) },
		          { numbers->data + sizeof(gint64), sizeof(gint64) },
		          { lasts ? "\0" : "\1", 1 } };
	Query guard = query_of(SQL_GUARD, params, G_N_ELEMENTS(params));

	g_array_insert_val(db->queue, writes, guard);
	return writes;
}

static bool send_query(Session *session, Query *query)
{
	static const int binary[DB_MAX_PARAMS] = { 1, 1, 1, 1, 1, 1, 1, 1, 1 };
	Statement statement = query->statement;

	session->buffers_grew |= query->bytes > LARGE_BYTES;
	query->prepares = session->direct && !session->prepared[statement];
	if (!session->direct)
		return PQsendQueryParams(session->connection, statements[statement], query->count, NULL,
		                         query->values, query->lengths, binary, 1);
	session->prepared[statement] = true;
	return (!query->prepares ||
	        PQsendPrepare(session->connection, NAME(statement), statements[statement], 0, NULL)) &&
	       PQsendQueryPrepared(session->connection, NAME(statement), query->count, query->values,
	                           query->lengths, binary, 1);
}

static bool await(Db *db, Awaited awaited, GError **error)
{
	if (connection_await(db->session.connection, awaited, (int)db->settings->timeout_ms))
		return true;
	db->rests_until = deadline_in(REST_MS);
	return problem_set(error, PROBLEM_DATABASE_UNAVAILABLE,
	                   "the database was silent for %" G_GINT64_FORMAT " ms", db->settings->timeout_ms);
}

static bool send_queue(Db *db, GError **error)
{
	bool sent = true;
	size_t unsent_bytes = 0;

	ARRAY_FOR_EACH(Query, query, db->queue) {
		sent = sent && send_query(&db->session, query);
		unsent_bytes += query->bytes;
		if (unsent_bytes < UNSENT_BYTES)
			continue;
		if (!await(db, AWAIT_SENT, error))
			return false;
		unsent_bytes = 0;
	}
	db->was_cut_off = !sent || !PQpipelineSync(db->session.connection);
	return !db->was_cut_off || connection_check(db->session.connection, NULL, error);
}

static bool judge(Db *db, const PGresult *result, GError **error)
{
	if (connection_failed_with(result, "42P01"))
		return migrate_check_version(0, error);
	if (connection_check(db->session.connection, result, error))
		return true;
	if (connection_failed_with(result, "55P03"))
		*stuck_slot(db) = db->subject;
	db->was_cut_off = !PQresultErrorField(result, PG_DIAG_SQLSTATE) ||
	                  connection_failed_with(result, "08 57P 25006");
	return false;
}

static PGresult *receive(Db *db, GError **error)
{
	PGconn *connection = db->session.connection;

	if (!await(db, AWAIT_RESULT, error))
		return NULL;

	g_autoptr(PGresult) result = PQgetResult(connection);

	if (!judge(db, result, error))
		return NULL;
	db->session.buffers_grew |= PQresultMemorySize(result) > LARGE_BYTES;

	/* In a pipeline a NULL follows each statement's result, with no wait. */
	if (PQresultStatus(result) != PGRES_PIPELINE_SYNC)
		PQclear(PQgetResult(connection));
	return g_steal_pointer(&result);
}

static bool skip_result(Db *db, GError **error)
{
	g_autoptr(PGresult) result = receive(db, error);

	return result != NULL;
}

static bool take_guard(Db *db, const PGresult *guard, GError **error)
{
	/* A pooler makes up the process id that it gives a client. */
	db->session.direct = db_number(guard, 0, GUARD_PID) == PQbackendPID(db->session.connection);
	return migrate_check_version((int)db_number(guard, 0, GUARD_SCHEMA_VERSION), error);
}

static bool receive_all(Db *db, GPtrArray *results, GError **error)
{
	ARRAY_FOR_EACH(const Query, query, db->queue) {
		if (query->prepares && !skip_result(db, error))
			return false;

		g_autoptr(PGresult) result = receive(db, error);

		if (!result || (query->statement == SQL_GUARD && !take_guard(db, result, error)))
			return false;
		if (query->statement == SQL_COMMIT && *stuck_slot(db) == db->subject)
			*stuck_slot(db) = 0;
		if (query->statement != SQL_GUARD)
			g_ptr_array_add(results, g_steal_pointer(&result));
	}
	g_ptr_array_add(results, NULL);
	return skip_result(db, error);
}

static bool exchange(Db *db, GPtrArray *results, GError **error)
{
	int guard = add_guard(db);
	bool done = send_queue(db, error) && receive_all(db, results, error);

	if (guard >= 0)
		g_array_remove_index(db->queue, (guint)guard);
	return done;
}

/* A rollback would undo settings made within a transaction, so a connection that has only written so far
 * gets them in an exchange of their own. */
static bool settle(Db *db, GError **error)
{
	const Session *session = &db->session;

	if (!session->direct || session->settled || PQtransactionStatus(session->connection) != PQTRANS_IDLE)
		return true;

	g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)PQclear);
	g_autoptr(GArray) ping = g_array_new(FALSE, FALSE, sizeof(Query));
	GArray *queue = db->queue;

	db->queue = ping;
	db_queue(db, SQL_PING, NULL, 0);

	bool done = exchange(db, results, error);

	db->queue = queue;
	return done;
}

static PGresult **attempt(Db *db, GError **error)
{
	GPtrArray *results = g_ptr_array_new_with_free_func((GDestroyNotify)PQclear);

	g_ptr_array_add(db->batches, results);
	db->was_cut_off = false;
	if (ensure_connected(db, error) && settle(db, error) && exchange(db, results, error))
		return (PGresult **)results->pdata;

	/* A new connection is the one sure way out of a failed pipeline and its transaction. */
	disconnect(db);
	return NULL;
}

PGresult **db_run(Db *db, GError **error)
{
	/* Only using a connection shows that it died while idle. A request's first batch commits
	 * nothing, so it is safe to send again. */
	bool may_be_stale = db->session.connection && db->batches->len == 0;
	PGresult **results = attempt(db, error);

	if (!results && may_be_stale && db->was_cut_off) {
		g_clear_error(error);
		results = attempt(db, error);
	}
	g_array_set_size(db->queue, 0);
	return results;
}

void db_finish(Db *db)
{
	g_array_set_size(db->queue, 0);
	if (db->session.connection && PQtransactionStatus(db->session.connection) != PQTRANS_IDLE) {
		db_queue(db, SQL_ROLLBACK, NULL, 0);
		db_run(db, NULL);
	}
	g_ptr_array_set_size(db->batches, 0);
	db->subject = 0;
}

void db_shrink(Db *db)
{
	if (db->session.buffers_grew)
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
