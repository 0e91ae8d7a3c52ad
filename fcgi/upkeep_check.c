#include "fcgi/upkeep.h"

#include <sodium.h>
#include <stdio.h>

static void ignore_entry(void *data, const Entry *entry)
{
}

static bool check_profile(Store *store, const Listed *listed, void *data, GError **error)
{
	gint64 *opened = data;
	g_auto(Buffer) damaged = { 0 };
	bool unchanged;
	g_autoptr(Profile) profile = store_read(store, &listed->owner, "", "\"", &unchanged, error);

	if (!profile)
		return false;
	TREE_FOR_EACH(node, profile->rows) {
		Row *row = g_tree_node_value(node);
		char id[2 * SITE_ID_BYTES + 1];

		if (row->sealed.len && profile_scan_row(profile, row, ignore_entry, NULL, NULL))
			(*opened)++;
		else
			buffer_printf(&damaged, " \\x%s",
			              sodium_bin2hex(id, sizeof id, (const guchar *)row->id, SITE_ID_BYTES));
	}
	if (damaged.len)
		return problem_set(error, PROBLEM_UNREADABLE_STATE,
		                   "rows of user_auth_sites were altered or moved; their site_id:%s",
		                   damaged.data);
	return profile_check_rows(profile, error);
}

bool upkeep_check(void *data, GError **error)
{
	g_autoptr(Store) store = sweep_open(data, error);
	gint64 profiles, rows = 0;

	if (!store || !sweep_profiles(store, check_profile, &rows, &profiles, error))
		return false;
	printf("All %" G_GINT64_FORMAT " profiles and their %" G_GINT64_FORMAT " site rows open.\n", profiles,
	       rows);
	return true;
}
