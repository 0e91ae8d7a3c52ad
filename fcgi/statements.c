#include "fcgi/statements.h"

#define USER " tenant_id = $1 AND user_id = $2 "
#define PROFILE USER "AND profile = $3 "
#define HEAD_COLUMNS " NULL::bytea, encrypted_state, profile, version, cleared_at_version, revision "
#define HEADS "SELECT" HEAD_COLUMNS "FROM user_auth_states WHERE"
#define SCHEMA_VERSION " (SELECT count(*) FROM authstate_migrations)"
#define ROWS "SELECT site_id, encrypted_entries FROM user_auth_sites WHERE"

const char *const statements[SQL_COUNT] = {
	[SQL_PING] = "SELECT 1",
	/* The server's own timeouts free the locks of a worker that has frozen or gone. */
	[SQL_GUARD] =
		"SELECT" SCHEMA_VERSION ", pg_backend_pid()::bigint, "
		"set_config('lock_timeout', $1::bigint::text, $3), "
		"set_config('statement_timeout', $2::bigint::text, $3), "
		"set_config('idle_in_transaction_session_timeout', (2 * $2::bigint)::text, $3), "
		/* Or it would plan anew at each run, where a profile has fewer rows than the average. */
		"set_config('plan_cache_mode', 'force_generic_plan', $3)",
	/* The locking relies on each statement seeing what was committed before it began. */
	[SQL_BEGIN] = "BEGIN ISOLATION LEVEL READ COMMITTED",
	[SQL_COMMIT] = "COMMIT",
	[SQL_ROLLBACK] = "ROLLBACK",
	[SQL_READ] =
		"WITH head AS (" HEADS USER "AND profile IN ($3, '') ORDER BY profile DESC LIMIT 1) "
		"SELECT * FROM head UNION ALL "
		"SELECT site_id, encrypted_entries, NULL, NULL, NULL, NULL FROM user_auth_sites WHERE" PROFILE
		"AND (SELECT strpos($5, revision || $4) = 0 FROM head)",
	[SQL_LOCK_USER] = "SELECT pg_advisory_xact_lock(hashtext($1), hashtext($2))",
	[SQL_LIST_HEADS] = "SELECT" HEAD_COLUMNS
			   ", to_char(updated_at AT TIME ZONE 'UTC', 'YYYY-MM-DD\"T\"HH24:MI:SS\"Z\"') "
			   "FROM user_auth_states WHERE" USER "AND profile <> '' ORDER BY profile",
	[SQL_INHERITED_HEAD] = HEADS USER "AND profile = ''",
	[SQL_LOCK_HEAD] = "SELECT" HEAD_COLUMNS "," SCHEMA_VERSION " FROM user_auth_states WHERE" PROFILE
			  "FOR NO KEY UPDATE",
	[SQL_CREATE_HEAD] = "INSERT INTO user_auth_states (tenant_id, user_id, profile) VALUES ($1, $2, $3) "
			    "ON CONFLICT DO NOTHING RETURNING 1",
	[SQL_SAVE_HEAD] =
		"UPDATE user_auth_states SET encrypted_state = $4, version = $5, cleared_at_version = $6, "
		"revision = $7, updated_by_run_id = CASE WHEN $9 THEN $8 ELSE updated_by_run_id END, "
		"updated_at = CASE WHEN $9 THEN now() ELSE updated_at END WHERE" PROFILE,
	[SQL_ALL_ROWS] = ROWS PROFILE,
	[SQL_ONE_ROW] = ROWS PROFILE "AND site_id = $4",
	[SQL_SAVE_ROW] =
		"INSERT INTO user_auth_sites (tenant_id, user_id, profile, site_id, encrypted_entries) "
		"VALUES ($1, $2, $3, $4, $5) ON CONFLICT (tenant_id, user_id, profile, site_id) "
		"DO UPDATE SET encrypted_entries = excluded.encrypted_entries",
	[SQL_UPDATE_ROW] =
		"UPDATE user_auth_sites SET encrypted_entries = $5 WHERE" PROFILE "AND site_id = $4",
	[SQL_DELETE_ROW] = "DELETE FROM user_auth_sites WHERE" PROFILE "AND site_id = $4",
	[SQL_DELETE_ALL_ROWS] = "DELETE FROM user_auth_sites WHERE" PROFILE,
	[SQL_COUNT_HEADS] = "SELECT count(*) FROM user_auth_states",
	[SQL_LIST_PAGE] = "SELECT tenant_id, user_id, profile, substr(encrypted_state, 1, 64), revision, "
			  "extract(epoch FROM now() - updated_at)::bigint FROM user_auth_states "
			  "WHERE (tenant_id, user_id, profile) > ($1, $2, $3) ORDER BY 1, 2, 3 LIMIT 200",
	[SQL_WRITERS] = "SELECT string_agg(virtualtransaction, ' ') FROM pg_locks "
			"WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database()) "
			"AND relation = 'user_auth_states'::regclass AND mode = 'RowExclusiveLock' "
			"AND ($1::text IS NULL OR virtualtransaction = ANY (string_to_array($1, ' ')))",
};
