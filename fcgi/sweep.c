#include "fcgi/sweep.h"

#include "common/clock.h"

#define PROGRESS_EVERY_MS 1000

typedef struct {
	VisitFunc visit;
	void *data;
	Owner last; /* the latest that was visited */
	gint64 total, visited, failed;
	Deadline progress_due;
} Sweep;

Store *sweep_open(const Settings *settings, GError **error)
{
	KeyFile *keys = key_file_load(settings->key_file, error);

	return keys ? store_new(&settings->database, keys) : NULL;
}

static PGresult *ask(Store *store, Statement statement, const Span *params, size_t count, GError **error)
{
	db_queue(store->db, statement, params, count);

	PGresult **results = db_run(store->db, error);
	PGresult *copy = results ? PQcopyResult(*results, PG_COPYRES_ATTRS | PG_COPYRES_TUPLES) : NULL;

	db_finish(store->db);
	return copy;
}

static void name_failure(const Owner *owner, const GError *error)
{
	g_auto(Buffer) name = { 0 };

	buffer_add_char(&name, '{');
	owner_write(&name, owner);
	command_say("%s}: %s", name.data, error->message);
}

static void visit_row(Store *store, Sweep *sweep, const PGresult *page, int row)
{
	Listed listed = { .label = db_value(page, row, LISTED_LABEL),
		          .revision = PQgetvalue(page, row, LISTED_REVISION),
		          .idle_s = db_number(page, row, LISTED_IDLE_S) };
	g_autoptr(GError) error = NULL;

	for (OwnerPart part = 0; part < OWNER_PARTS; part++)
		listed.owner.names[part] = PQgetvalue(page, row, (int)part);
	if (!sweep->visit(store, &listed, sweep->data, &error)) {
		name_failure(&listed.owner, error);
		sweep->failed++;
	}
	db_finish(store->db);
	owner_clear(&sweep->last);
	owner_fill(&sweep->last, &listed.owner);
	sweep->visited++;
	if (deadline_passed(sweep->progress_due)) {
		command_say("%" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " profiles", sweep->visited,
		            MAX(sweep->total, sweep->visited));
		sweep->progress_due = deadline_in(PROGRESS_EVERY_MS);
	}
}

static bool visit_pages(Store *store, Sweep *sweep, GError **error)
{
	for (;;) {
		Span after[OWNER_PARTS];

		for (OwnerPart part = 0; part < OWNER_PARTS; part++)
			after[part] = span_of(sweep->visited ? sweep->last.names[part] : "");

		g_autoptr(PGresult) page = ask(store, SQL_LIST_PAGE, after, OWNER_PARTS, error);

		if (!page || !PQntuples(page))
			return page != NULL;
		for (int row = 0; row < PQntuples(page); row++)
			visit_row(store, sweep, page, row);
	}
}

bool sweep_profiles(Store *store, VisitFunc visit, void *data, gint64 *visited, GError **error)
{
	g_autoptr(PGresult) count = ask(store, SQL_COUNT_HEADS, NULL, 0, error);

	if (!count)
		return false;

	Sweep sweep = { visit, data, .total = db_number(count, 0, 0),
		        .progress_due = deadline_in(PROGRESS_EVERY_MS) };
	bool walked = visit_pages(store, &sweep, error);

	owner_clear(&sweep.last);
	if (visited)
		*visited = sweep.visited;
	return walked && (!sweep.failed || problem_set(error, PROBLEM_INTERNAL,
	                                               "%" G_GINT64_FORMAT " of %" G_GINT64_FORMAT
	                                               " profiles failed, and were left as they are",
	                                               sweep.failed, sweep.visited));
}
