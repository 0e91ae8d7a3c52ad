#include "fcgi/upkeep.h"

#include "common/clock.h"

#include <stdio.h>

#define WRITERS_WAIT_MS 120000
#define WRITERS_POLL_US 20000

/* Workers look at the key file after they lock a profile, so only a write that is under way now can still use
 * an old key. A profile that such a write is making would be in no listing yet. */
static bool outwait_writers(Store *store, GError **error)
{
	Deadline deadline = deadline_in(WRITERS_WAIT_MS);

	for (g_autofree char *writers = NULL; !deadline_passed(deadline); g_usleep(WRITERS_POLL_US)) {
		db_queue(store->db, SQL_WRITERS, (Span[]){ span_of(writers) }, 1);

		PGresult **results = db_run(store->db, error);

		if (!results)
			return false;
		g_free(writers);
		writers = g_strdup(db_value(*results, 0, 0).data);
		db_finish(store->db);
		if (!writers)
			return true;
	}
	return problem_set(
		error, PROBLEM_INTERNAL,
		"a transaction that writes to user_auth_states does not end; end it, and run this again");
}

static bool has_current_key(const Store *store, const Listed *listed)
{
	return seal_names_key(listed->label, keyring_current(store->keys->keyring));
}

static bool reseal(Store *store, const Listed *listed, void *data, GError **error)
{
	gint64 *resealed = data;

	if (has_current_key(store, listed))
		return true;
	store_begin(store, &listed->owner);

	g_autoptr(Profile) profile = store_lock(store, &listed->owner, HEAD_STORED, WITHOUT_ROWS, error);

	if (!profile)
		return false;
	profile_seal_head(profile, store->keys->keyring);
	if (!store_save_upkeep(store, profile, error))
		return false;
	(*resealed)++;
	return true;
}

static bool refuse_old_key(Store *store, const Listed *listed, void *data, GError **error)
{
	return has_current_key(store, listed) || problem_set(error, PROBLEM_INTERNAL,
	                                                     "it is not sealed with the current key; run "
	                                                     "'authstated rotate-key' on every host first");
}

static bool retire(Store *store, GError **error)
{
	guint before = store->keys->keyring->len;

	if (!outwait_writers(store, error) || !sweep_profiles(store, refuse_old_key, NULL, NULL, error) ||
	    !key_file_drop_old(store->keys, error))
		return false;
	printf("Deleted the old keys (%u) from %s.%s\n", before - store->keys->keyring->len,
	       store->keys->path,
	       store->keys->next ? " Its next key is not in use yet: run 'authstated rotate-key'." : "");
	return true;
}

static bool rotate(Store *store, GError **error)
{
	bool promotes = store->keys->next;
	gint64 profiles, resealed = 0;

	/* Asking the database first leaves the key file alone when that is out of reach. */
	if (!store_ping(store, error) || !key_file_promote_next(store->keys, error) ||
	    !outwait_writers(store, error) || !sweep_profiles(store, reseal, &resealed, &profiles, error))
		return false;
	printf("All %" G_GINT64_FORMAT " profiles are sealed with the %s key (%" G_GINT64_FORMAT
	       " re-sealed now). %s.\n",
	       profiles, promotes ? "new" : "current", resealed,
	       store->keys->keyring->len > 1 ? "'authstated rotate-key --retire' deletes the old keys"
	                                     : "'authstated keygen --add' starts a rotation");
	return true;
}

bool upkeep_rotate_key(void *data, GError **error)
{
	const Settings *settings = data;
	g_autoptr(Store) store = sweep_open(settings, error);

	return store && (settings->retire ? retire : rotate)(store, error);
}
