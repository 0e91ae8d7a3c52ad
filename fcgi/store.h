/* Profiles in PostgreSQL. A worker works on one profile at a time; what it loads lasts until db_finish(). */
#pragma once

#include "fcgi/db.h"
#include "fcgi/key_file.h"
#include "fcgi/profile.h"

typedef struct {
	Db *db;
	KeyFile *keys;
	SealKey *data_key;
} Store;

/* Takes over the keys. Connects at first need. */
Store *store_new(const DbSettings *settings, KeyFile *keys);
void store_free(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_free)

bool store_ping(Store *store, GError **error);

/* Reads a whole profile at one moment, without locking it. If `known` holds the profile's revision followed
 * by `revision_suffix`, only the revision is filled in and `unchanged` is set. Otherwise the caller checks
 * the rows. */
Profile *store_read(Store *store, const Owner *owner, const char *known, const char *revision_suffix,
                    bool *unchanged, GError **error);

/* Starts the transaction that the functions below run in, for the profiles of one user. */
void store_begin(Store *store, const Owner *owner);

typedef enum {
	HEAD_NEEDED,
	HEAD_STORED,     /* the same, and a missing profile is not made */
	HEAD_DISPENSABLE /* it is about to be cleared, so one that cannot be opened is no obstacle */
} HeadNeed;

typedef enum {
	WITHOUT_ROWS,
	WITH_ROWS
} RowsNeed;

/* Locks a profile, making it if need be. Fails unless the schema is the one that this program knows. */
Profile *store_lock(Store *store, const Owner *owner, HeadNeed need, RowsNeed rows, GError **error);

/* Keeps new profiles of this user from being made. */
void store_lock_user(Store *store, const Owner *owner);

/* Loads the rows that profile_row_for() has been asked for. */
bool store_load_wanted(Store *store, Profile *profile, GError **error);

/* Drops the entries of `sites` (NULL for all) from a locked profile, records the clear, and seals it.
 * With `sites`, it must have been locked with its rows. */
bool store_clear(Store *store, Profile *profile, Sites *sites, GError **error);

typedef enum {
	THEN_CONTINUE,
	THEN_COMMIT
} AfterSave;

/* Writes what profile_seal() made. */
bool store_save(Store *store, const Profile *profile, const char *run_id, AfterSave after, GError **error);

/* The same and commits, leaving the time and the run of the last use as they were. */
bool store_save_upkeep(Store *store, const Profile *profile, GError **error);

/* The heads of a user's profiles, by name; see statements.h for the columns. */
const PGresult *store_list(Store *store, const Owner *owner, GError **error);

/* Fills a new profile from a head among a statement's results. */
bool store_open_head(Store *store, Profile *profile, const PGresult *heads, int index, GError **error);
