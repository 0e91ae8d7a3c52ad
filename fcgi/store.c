#include "fcgi/store.h"

#include "fcgi/migrate.h"

/* Beyond this many rows, one statement for all of them is cheaper than one for each. */
#define MAX_SINGLE_LOADS 32

Store *store_new(const DbSettings *settings, KeyFile *keys)
{
	Store *store = g_new(Store, 1);

	*store = (Store){ db_new(settings), keys, seal_key_new() };
	return store;
}

void store_free(Store *store)
{
	db_free(store->db);
	key_file_free(store->keys);
	seal_key_free(store->data_key);
	g_free(store);
}

bool store_ping(Store *store, GError **error)
{
	db_queue(store->db, SQL_PING, NULL, 0);
	return db_run(store->db, error) != NULL;
}

/* Queues a statement whose parameters are the first `names` parts of the owner, and then `more`. */
static void queue(Store *store, Statement statement, const Owner *owner, size_t names, const Span *more,
                  size_t count)
{
	Span params[DB_MAX_PARAMS];

	for (size_t i = 0; i < names + count; i++)
		params[i] = i < names ? span_of(owner->names[i]) : more[i - names];
	db_queue(store->db, statement, params, names + count);
}

static void queue_for_user(Store *store, Statement statement, const Owner *owner)
{
	queue(store, statement, owner, OWNER_PROFILE, NULL, 0);
}

static void queue_for_profile(Store *store, Statement statement, const Profile *profile, const Span *more,
                              size_t count)
{
	queue(store, statement, &profile->owner, OWNER_PARTS, more, count);
}

static void take_columns(Profile *profile, const PGresult *heads, int index)
{
	profile->history.version = db_number(heads, index, COLUMN_VERSION);
	profile->history.cleared_at_version = db_number(heads, index, COLUMN_CLEARED_AT_VERSION);
	g_strlcpy(profile->revision, db_value(heads, index, COLUMN_REVISION).data, sizeof profile->revision);
}

bool store_open_head(Store *store, Profile *profile, const PGresult *heads, int index, GError **error)
{
	Span sealed = db_value(heads, index, COLUMN_SEALED);

	/* The key may be newer than this request. */
	if (!keyring_find(store->keys->keyring, sealed))
		key_file_refresh(store->keys, NULL);
	take_columns(profile, heads, index);
	return profile_open_head(profile, store->keys->keyring, db_value(heads, index, COLUMN_PROFILE).data,
	                         sealed, error);
}

static bool add_rows(Profile *profile, const PGresult *result, GError **error)
{
	for (int i = 0; i < PQntuples(result); i++) {
		Span id = db_value(result, i, COLUMN_SITE_ID);

		if (id.data && !profile_add_row(profile, id, db_value(result, i, COLUMN_SEALED), error))
			return false;
	}
	return true;
}

Profile *store_read(Store *store, const Owner *owner, const char *known, const char *revision_suffix,
                    bool *unchanged, GError **error)
{
	g_autoptr(Profile) profile = profile_new(owner, store->data_key);

	queue_for_profile(store, SQL_READ, profile, (Span[]){ span_of(revision_suffix), span_of(known) }, 2);

	PGresult **results = db_run(store->db, error);

	if (!results)
		return NULL;

	int head = 0;

	while (head < PQntuples(*results) && db_value(*results, head, COLUMN_SITE_ID).data)
		head++;

	bool stored = head < PQntuples(*results);

	if (stored)
		take_columns(profile, *results, head);

	g_autofree char *tag = g_strconcat(profile->revision, revision_suffix, NULL);

	*unchanged = strstr(known, tag) != NULL;
	if (stored && !*unchanged &&
	    !(store_open_head(store, profile, *results, head, error) && add_rows(profile, *results, error)))
		return NULL;
	return g_steal_pointer(&profile);
}

void store_begin(Store *store, const Owner *owner)
{
	db_begin(store->db,
	         g_str_hash(owner->names[OWNER_TENANT]) * 31 + g_str_hash(owner->names[OWNER_USER]));
}

void store_lock_user(Store *store, const Owner *owner)
{
	queue_for_user(store, SQL_LOCK_USER, owner);
}

/* Runs the queue, and returns the last statement's result. */
static const PGresult *run(Store *store, GError **error)
{
	PGresult **results = db_run(store->db, error);

	while (results && results[1])
		results++;
	return results ? *results : NULL;
}

static bool take_head(Store *store, Profile *profile, const PGresult *heads, HeadNeed need, GError **error)
{
	return !PQntuples(heads) ||
	       store_open_head(store, profile, heads, 0, need == HEAD_DISPENSABLE ? NULL : error) ||
	       need == HEAD_DISPENSABLE;
}

static bool deleted_meanwhile(GError **error)
{
	return problem_set(error, PROBLEM_DATABASE_UNAVAILABLE, "the profile's row was deleted meanwhile");
}

/* Runs the queue, then SQL_LOCK_HEAD and, if `with_rows`, SQL_ALL_ROWS. Returns where that first one's result
 * is among the results. */
static PGresult **lock(Store *store, const Profile *profile, bool with_rows, GError **error)
{
	queue_for_profile(store, SQL_LOCK_HEAD, profile, NULL, 0);
	if (with_rows)
		queue_for_profile(store, SQL_ALL_ROWS, profile, NULL, 0);

	PGresult **results = db_run(store->db, error);

	while (results && results[1 + with_rows])
		results++;
	return results;
}

Profile *store_lock(Store *store, const Owner *owner, HeadNeed need, RowsNeed rows, GError **error)
{
	/* Where results are, from that of the lock. */
	enum {
		INHERITED = -2,
		CREATED,
		LOCKED,
		ROWS
	};

	g_autoptr(Profile) profile = profile_new(owner, store->data_key);
	PGresult **results = lock(store, profile, rows == WITH_ROWS, error);
	bool created = false;

	/* A missing row cannot be locked, so the first writer makes it and the others wait for that one. */
	if (results && !PQntuples(results[LOCKED]) && need != HEAD_STORED) {
		store_lock_user(store, owner);
		queue_for_user(store, SQL_INHERITED_HEAD, owner);
		queue_for_profile(store, SQL_CREATE_HEAD, profile, NULL, 0);
		results = lock(store, profile, rows == WITH_ROWS, error);
		created = results && PQntuples(results[CREATED]);
	}
	if (!results || !(PQntuples(results[LOCKED]) || deleted_meanwhile(error)) ||
	    !migrate_check_version((int)db_number(results[LOCKED], 0, COLUMN_SCHEMA_VERSION), error) ||
	    !take_head(store, profile, results[created ? INHERITED : LOCKED], need, error) ||
	    (rows == WITH_ROWS && !add_rows(profile, results[ROWS], error)))
		return NULL;
	if (created)
		seal_key_set(profile->key, NULL);

	/* A rotation that passed this profile during the wait must not be undone. */
	key_file_refresh(store->keys, NULL);
	return g_steal_pointer(&profile);
}

static bool run_loads(Store *store, Profile *profile, GError **error)
{
	PGresult **results = db_run(store->db, error);

	for (; results && *results; results++)
		if (!add_rows(profile, *results, error))
			return false;
	return results != NULL;
}

bool store_load_wanted(Store *store, Profile *profile, GError **error)
{
	if (!profile->size || !g_tree_nnodes(profile->rows))
		return true;
	if (g_tree_nnodes(profile->rows) > MAX_SINGLE_LOADS)
		queue_for_profile(store, SQL_ALL_ROWS, profile, NULL, 0);
	else
		TREE_FOR_EACH(node, profile->rows)
			queue_for_profile(store, SQL_ONE_ROW, profile,
			                  &(Span){ g_tree_node_key(node), SITE_ID_BYTES }, 1);
	return run_loads(store, profile, error);
}

bool store_clear(Store *store, Profile *profile, Sites *sites, GError **error)
{
	if (!profile_drop(profile, sites, error))
		return false;
	history_add_clear(&profile->history, sites);
	profile_seal(profile, store->keys->keyring);
	return true;
}

static bool save(Store *store, const Profile *profile, bool is_use, const char *run_id, AfterSave after,
                 GError **error)
{
	g_auto(Buffer) versions = { 0 };

	if (profile->replaces_rows)
		queue_for_profile(store, SQL_DELETE_ALL_ROWS, profile, NULL, 0);
	TREE_FOR_EACH(node, profile->rows) {
		const Row *row = g_tree_node_value(node);
		Span params[] = { { row->id, SITE_ID_BYTES }, buffer_span(&row->resealed) };

		if (row->resealed.len)
			queue_for_profile(store, row->sealed.data ? SQL_UPDATE_ROW : SQL_SAVE_ROW, profile,
			                  params, 2);
		else if (row->changed)
			queue_for_profile(store, SQL_DELETE_ROW, profile, params, 1);
	}
	buffer_add_number(&versions, profile->history.version);
	buffer_add_number(&versions, profile->history.cleared_at_version);

	Span head[] = { buffer_span(&profile->sealed),
		        { versions.data, sizeof(gint64) },
		        { versions.data + sizeof(gint64), sizeof(gint64) },
		        span_of(profile->revision),
		        span_of(run_id),
		        { is_use ? "\1" : "\0", 1 } };

	queue_for_profile(store, SQL_SAVE_HEAD, profile, head, G_N_ELEMENTS(head));
	if (after == THEN_COMMIT)
		db_queue(store->db, SQL_COMMIT, NULL, 0);
	return run(store, error) != NULL;
}

bool store_save(Store *store, const Profile *profile, const char *run_id, AfterSave after, GError **error)
{
	return save(store, profile, true, run_id, after, error);
}

bool store_save_upkeep(Store *store, const Profile *profile, GError **error)
{
	return save(store, profile, false, NULL, THEN_COMMIT, error);
}

const PGresult *store_list(Store *store, const Owner *owner, GError **error)
{
	queue_for_user(store, SQL_LIST_HEADS, owner);
	return run(store, error);
}
