/* Every statement that a worker runs. Parameters and results are binary.
 * A statement about one profile takes its tenant, user and profile as $1 to $3. */
#pragma once

typedef enum {
	SQL_PING,
	SQL_BEGIN,
	SQL_COMMIT,
	SQL_ROLLBACK,
	SQL_READ,           /* the head and, unless $5 holds its ETag, the rows; $4 ends the ETag */
	SQL_LOCK_USER,      /* $1, $2 */
	SQL_LIST_HEADS,     /* $1, $2 */
	SQL_INHERITED_HEAD, /* $1, $2 */
	SQL_LOCK_HEAD,
	SQL_CREATE_HEAD,
	SQL_SAVE_HEAD,
	SQL_ALL_ROWS,
	SQL_ONE_ROW,
	SQL_SAVE_ROW,
	SQL_DELETE_ROW,
	SQL_DELETE_ALL_ROWS,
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
	COLUMN_UPDATED_AT /* SQL_LIST_HEADS only; RFC 3339 text */
};

extern const char *const statements[SQL_COUNT];
