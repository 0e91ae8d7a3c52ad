/* Every statement that runs on a Db. Parameters and results are binary.
 * A statement about one profile takes its tenant, user and profile as $1 to $3. */
#pragma once

typedef enum {
	SQL_PING,
	SQL_GUARD, /* sets the timeouts for a lock ($1) and the rest ($2), for one transaction if $3 */
	SQL_BEGIN,
	SQL_COMMIT,
	SQL_ROLLBACK,
	SQL_READ,           /* the head and, unless $5 holds its ETag, the rows; $4 ends the ETag */
	SQL_LOCK_USER,      /* $1, $2 */
	SQL_LIST_HEADS,     /* $1, $2 */
	SQL_INHERITED_HEAD, /* $1, $2 */
	SQL_LOCK_HEAD,
	SQL_CREATE_HEAD,
	SQL_SAVE_HEAD, /* $9 says whether this counts as a use of the profile */
	SQL_ALL_ROWS,
	SQL_ONE_ROW,
	SQL_SAVE_ROW,
	SQL_UPDATE_ROW, /* the same, and cheaper, for a row that is known to be there */
	SQL_DELETE_ROW,
	SQL_DELETE_ALL_ROWS,
	SQL_COUNT_HEADS,
	SQL_LIST_PAGE, /* some of all users' profiles, in order, after that of $1 to $3 */
	SQL_WRITERS,   /* the transactions that are writing heads, of those in $1 unless it is NULL; NULL for
	                  none */
	SQL_COUNT
} Statement;

/* The columns of heads and of rows. A row has the first two; a head has no site id. */
enum {
	COLUMN_SITE_ID,
	COLUMN_SEALED,
	COLUMN_PROFILE,
	COLUMN_VERSION,
	COLUMN_CLEARED_AT_VERSION,
	COLUMN_REVISION,
	COLUMN_UPDATED_AT,                        /* SQL_LIST_HEADS only; RFC 3339 text */
	COLUMN_SCHEMA_VERSION = COLUMN_UPDATED_AT /* SQL_LOCK_HEAD only */
};

/* The columns of SQL_GUARD. */
enum {
	GUARD_SCHEMA_VERSION,
	GUARD_PID
};

/* The columns of SQL_LIST_PAGE that follow the tenant, the user and the profile. */
enum {
	LISTED_LABEL = 3,
	LISTED_REVISION,
	LISTED_IDLE_S
};

extern const char *const statements[SQL_COUNT];
