#include "cdp-agent/cli/desk.h"

bool desk_open(Desk *desk, const Settings *settings, TokenNeed need, GError **error)
{
	desk->settings = settings;
	return settings_sites(settings, &desk->sites, error) &&
	       settings_owner(settings, need, &desk->owner, error) &&
	       (desk->client = settings_client(settings, need, &desk->owner, error));
}

void desk_clear(Desk *desk)
{
	owner_clear(&desk->owner);
	g_clear_pointer(&desk->sites, g_tree_unref);
	g_clear_pointer(&desk->client, client_free);
}

Snapshot *desk_snapshot(const Desk *desk, GError **error)
{
	Service *service = client_service(desk->client);
	Snapshot *snapshot = NULL;

	if (!service->snapshot(service, NULL, &snapshot, error))
		return NULL;
	snapshot_narrow(snapshot, desk->sites);
	return snapshot;
}
