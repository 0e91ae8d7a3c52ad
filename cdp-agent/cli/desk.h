/* What each command that speaks to the service starts from. */
#pragma once

#include "cdp-agent/cli/settings.h"

typedef struct {
	const Settings *settings;
	Owner owner;
	Sites *sites;
	Client *client;
} Desk;

/* `desk` must be zeroed, and must be cleared even after a failure. */
bool desk_open(Desk *desk, const Settings *settings, TokenNeed need, GError **error);
void desk_clear(Desk *desk);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Desk, desk_clear)

/* What is stored now for the sites of --site. */
Snapshot *desk_snapshot(const Desk *desk, GError **error);
