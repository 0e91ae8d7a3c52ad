/* Being a work folder's resident agent. */
#pragma once

#include "cdp-agent/cli/settings.h"

typedef struct Resident Resident;

/* Whether the settings name a service and someone to be there. */
bool run_has_service(const Settings *settings);

typedef struct {
	/* Runs once the agent listens and signals are caught. The agent ends when it returns. */
	bool (*during)(Resident *resident, void *data, GError **error);

	/* Runs if all went well, once the logins are stored. May be NULL. */
	void (*after)(Work *work, void *data);
} Attendant;

/* The agent of `mcp` and of `login`. It opens the browser at first need, and one that it starts is piped. */
bool run_on_demand(Settings *settings, Attendant attend, void *data, GError **error);
