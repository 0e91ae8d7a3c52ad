/* One profile in memory: its head, those of its rows that were loaded, and their sealing. No database here.
 */
#pragma once

#include "fcgi/keyring.h"
#include "fcgi/row.h"
#include "lib/history.h"
#include "lib/owner.h"

/* A row's id is a keyed hash of its group of hosts, and then one byte for its kind. */
#define SITE_ID_BYTES 16
#define REVISION_CHARS 22

/* The profile that stands for those of a user's profiles that have no row. */
#define PROFILE_INHERITED ""

/* How much of a row some sites cover. */
typedef enum {
	REACH_NONE,
	REACH_SOME,
	REACH_ALL
} Reach;

typedef struct {
	char id[SITE_ID_BYTES];
	Span sealed;  /* as stored; absent for a new row */
	Buffer plain; /* once opened */
	bool opened;
	bool changed;
	Reach reach;     /* of the sites that were last written or dropped */
	Buffer resealed; /* from profile_seal(): to be stored, or empty if the row is to be deleted */
} Row;

typedef struct {
	Owner owner;
	History history;
	char revision[REVISION_CHARS + 1];
	gint64 size;                 /* of all rows, as they are stored */
	char digest[SEAL_TAG_BYTES]; /* of all rows' tags, which shows a row that is missing or from the past
	                              */
	SealKey *key;                /* lent, and wiped when the profile is freed */
	GTree *rows;
	bool replaces_rows; /* every stored row is to be deleted */
	Buffer sealed;      /* the head, from profile_seal() */
} Profile;

/* An empty profile at version 0, with no data key. */
Profile *profile_new(const Owner *owner, SealKey *key);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* Opens a head that was stored under the profile `name`, with the versions that the history has now. */
bool profile_open_head(Profile *profile, const Keyring *keyring, const char *name, Span sealed,
                       GError **error);

/* The row for a domain or origin; an empty one if there is none yet. */
Row *profile_row_for(Profile *profile, Scope scope);

/* The same for the hosts of a row, and another kind. */
Row *profile_row_beside(Profile *profile, const Row *row, Kind kind);

/* Takes a stored row, whose bytes must outlive the profile. */
bool profile_add_row(Profile *profile, Span id, Span sealed, GError **error);

/* Once every row is added: fails if they are not the rows that the head was saved with. */
bool profile_check_rows(const Profile *profile, GError **error);

/* Fills the row's `plain`, unless it is open already or new. */
bool profile_open_row(Profile *profile, Row *row, GError **error);

/* Opens the row, and calls row_scan(). */
bool profile_scan_row(Profile *profile, Row *row, EntryFunc visit, void *data, GError **error);

/* Takes over the new plaintext of a row that is open or new, and brings the size up to date. */
void profile_set_row(Profile *profile, Row *row, Buffer plain);

/* Removes the entries for which `drops` is true. */
typedef bool (*EntryTest)(void *data, const Entry *entry);
bool profile_filter_row(Profile *profile, Row *row, EntryTest drops, void *data, GError **error);

/* Appends the entries of `sites` (NULL for all) as a state. Every row must have been added. */
bool profile_write_state(Profile *profile, Sites *sites, Buffer *out, GError **error);

/* Drops the entries of `sites` (NULL for all), and moves the rest to a new data key.
 * Damage to a row that is dropped whole does no harm. */
bool profile_drop(Profile *profile, Sites *sites, GError **error);

/* Seals the changed rows and the head, and brings the digest and the revision up to date. */
void profile_seal(Profile *profile, const Keyring *keyring);

/* Seals the head alone, for a profile whose contents are as they were. */
void profile_seal_head(Profile *profile, const Keyring *keyring);
