/* One reading or writing of a login file: what it is limited to, and what it changed or left out. */
#pragma once

#include "lib/sites.h"

typedef enum {
	REASON_NONE,

	/* Why something was left out. */
	REASON_EXPIRED,
	REASON_BAD_DOMAIN,
	REASON_BAD_TEXT,
	REASON_BAD_PATH,
	REASON_BAD_PARTITION,
	REASON_NOT_UTF8,
	REASON_TOO_LONG,
	REASON_BAD_ORIGIN,
	REASON_REPEATED,
	REASON_NOT_CARRIED,
	REASON_NOT_IN_FORMAT,
	REASON_EXTENDED,
	REASON_MALFORMED,
	REASON_SITE_NOT_ALLOWED,

	/* How a cookie was changed. */
	REASON_TRIMMED,
	REASON_DOMAIN,
	REASON_EXPIRY,
	REASON_PREFIX,
	REASON_PARTITION_SECURE,
	REASON_SAME_SITE,
	REASON_SAME_SITE_UNKNOWN,
	REASON_SAME_SITE_LOST,
	REASON_COUNT
} Reason;

typedef struct {
	const char *name; /* in reports */
	const char *meaning;
	bool kept; /* whether the item was carried all the same */
} ReasonInfo;

extern const ReasonInfo reasons[REASON_COUNT];

/* Its texts are fit to print, and none is a cookie's or a key's value. */
typedef struct {
	char *kind;
	char *scope; /* NULL for a member of the whole file */
	char *name;  /* NULL for a whole scope */
	Reason reason;
} Remark;

typedef struct {
	State *state; /* what was read, or what was written */
	Sites *sites; /* borrowed; anything outside them is passed over with no remark */
	gint64 now_ms;
	GArray *remarks;
} Transfer;

Transfer transfer_of(Sites *sites, gint64 now_ms);
void transfer_clear(Transfer *transfer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Transfer, transfer_clear)

/* `scope` and `name` may be absent. */
void transfer_remark(Transfer *transfer, Span kind, Span scope, Span name, Reason reason);

/* The same for an entry, or for a whole scope if the key's name is absent. */
void transfer_remark_on(Transfer *transfer, const Entry *key, Reason reason);

/* Adds an entry to the state. Of two with one key the later counts. */
void transfer_put(Transfer *transfer, const Entry *entry);

/* For a format that holds cookies alone: remarks on each origin's storage. */
void transfer_leave_storage(Transfer *transfer, const State *state);
