/* Profiles in PostgreSQL. A worker works on one profile at a time; what it loads lasts until db_finish(). */
#pragma once

#include "fcgi/db.h"
#include "fcgi/profile.h"

typedef struct {
	Db *db;
	const Keyring *keyring;
	SealKey *data_key;
} Store;

Store *store_new(const char *database_url, const Keyring *keyring);
void store_free(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_free)

/* Reads a whole profile at one moment, without locking it. If `known` holds the profile's revision followed
 * by `revision_suffix`, only the revision is filled in and `unchanged` is set. */
Profile *store_read(Store *store, const Owner *owner, const char *known, const char *revision_suffix,
                    bool *unchanged, GError **error);

/* Starts the transaction that the functions below run in. */
void store_begin(Store *store);

typedef enum {
	HEAD_NEEDED,
	HEAD_DISPENSABLE /* it is about to be cleared, so one that cannot be opened is no obstacle */
} HeadNeed;

/* Locks a profile, making it if need be, and loads no rows. */
Profile *store_lock(Store *store, const Owner *owner, HeadNeed need, GError **error);

/* Keeps new profiles of this user from being made. */
void store_lock_user(Store *store, const Owner *owner);

/* Load every row, or those that profile_row_for() has been asked for. */
bool store_load_all(Store *store, Profile *profile, GError **error);
bool store_load_wanted(Store *store, Profile *profile, GError **error);

typedef enum {
	THEN_CONTINUE,
	THEN_COMMIT
} AfterSave;

/* Writes what profile_seal() made. */
bool store_save(Store *store, const Profile *profile, const char *run_id, AfterSave after, GError **error);

/* The heads of a user's profiles, by name; see statements.h for the columns. */
const PGresult *store_list(Store *store, const Owner *owner, GError **error);

/* Fills a new profile from a head among a statement's results. */
bool store_open_head(Store *store, Profile *profile, const PGresult *heads, int index, GError **error);
