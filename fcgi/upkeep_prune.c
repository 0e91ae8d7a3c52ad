#include "fcgi/upkeep.h"

#include "common/clock.h"

#include <stdio.h>

#define DAY_S ((gint64)24 * 3600)

/* A run that is under way may yet extend a cookie that has expired. */
#define GRACE_S (30 * DAY_S)

typedef struct {
	gint64 idle_days; /* or -1 */
	gint64 cookies, profiles;
} Pruning;

typedef struct {
	gint64 now_s;
	gint64 count;
} Expired;

/* A session cookie has no `expires`, or one of 0 or -1. */
static bool count_if_long_expired(void *data, const Entry *entry)
{
	Expired *expired = data;
	double expires =
		entry->scope.kind == KIND_COOKIES ? json_number(json_get(entry->value, "expires"), 0) : 0;
	bool long_ago = expires > 0 && expires < (double)(expired->now_s - GRACE_S);

	expired->count += long_ago;
	return long_ago;
}

static bool prune_cookies(Store *store, Profile *profile, Pruning *pruning, GError **error)
{
	Expired expired = { .now_s = clock_now_ms() / 1000 };

	TREE_FOR_EACH(node, profile->rows)
		if (!profile_filter_row(profile, g_tree_node_value(node), count_if_long_expired, &expired,
		                        error))
			return false;
	if (!expired.count)
		return true;
	history_add_commit(&profile->history, &(Commit){ 0 });
	profile_seal(profile, store->keys->keyring);
	if (!store_save_upkeep(store, profile, error))
		return false;
	pruning->cookies += expired.count;
	return true;
}

static bool clear_idle(Store *store, Profile *profile, Pruning *pruning, GError **error)
{
	if (!store_clear(store, profile, NULL, error) ||
	    !store_save(store, profile, NULL, THEN_COMMIT, error))
		return false;
	pruning->profiles++;
	return true;
}

static bool prune_profile(Store *store, const Listed *listed, void *data, GError **error)
{
	Pruning *pruning = data;

	store_begin(store, &listed->owner);

	g_autoptr(Profile) profile = store_lock(store, &listed->owner, HEAD_STORED, WITH_ROWS, error);

	if (!profile || !profile_check_rows(profile, error))
		return false;

	/* A profile that was written since it was listed is not idle. */
	if (profile->size && pruning->idle_days > 0 && listed->idle_s > pruning->idle_days * DAY_S &&
	    strcmp(profile->revision, listed->revision) == 0)
		return clear_idle(store, profile, pruning, error);
	return prune_cookies(store, profile, pruning, error);
}

bool upkeep_prune(void *data, GError **error)
{
	const Settings *settings = data;
	g_autoptr(Store) store = sweep_open(settings, error);
	Pruning pruning = { .idle_days = settings->idle_days };

	if (!store)
		return false;

	bool complete = sweep_profiles(store, prune_profile, &pruning, NULL, error);

	printf("Removed %" G_GINT64_FORMAT " expired cookies, and cleared %" G_GINT64_FORMAT
	       " idle profiles.\n",
	       pruning.cookies, pruning.profiles);
	return complete;
}
