/* What the command line and the environment say, and what follows from it. */
#pragma once

#include "cdp-agent/cdp/launch.h"
#include "cdp-agent/hub/order.h"
#include "cdp-agent/sync/chromium.h"
#include "cdp-agent/sync/client.h"
#include "common/command.h"

#define CDP_DEFAULT "http://127.0.0.1:9222"

typedef struct {
	Call call;
	const char *url, *run_id, *cdp, *dir;
	const char *names[OWNER_PARTS];
	char **sites;
	const char *owner, *flush;
	gint64 wait_s, base_version, ttl_s, database_max_bytes;
	bool discard, adopt, wipe, final, keep, all_profiles, read_only, launch, session_storage;
	const char *format, *output;
	bool dry_run, hooks_only;
	const char *home, *server_name;
	const char *workspace, *conversation, *consent;
	gint64 timeout_s, idle_s;
	const char *approvals[DEED_COUNT], *proxy, *secrets;
	char **denied;
	bool tinyproxy;
	LaunchOptions chromium;
	PanelTerms panel;
} Settings;

typedef enum {
	TOKEN_ANY, /* a run token if there is one */
	TOKEN_INTERNAL
} TokenNeed;

bool settings_credential(TokenNeed need, Credential *credential, GError **error);
bool settings_has_run_token(void);

/* Sets `owner`. With a run token, which knows whose it is, it holds only the names that were given. */
bool settings_owner(const Settings *settings, TokenNeed need, Owner *owner, GError **error);

/* Also wipes the tokens from the environment, where other processes could read them. */
Client *settings_client(const Settings *settings, TokenNeed need, const Owner *owner, GError **error);

/* The environment for a child process: no secret of ours, and nothing that picks another browser profile. */
GStrv settings_child_environment(void);

/* Leaves `*sites` NULL if no --site was given. */
bool settings_sites(const Settings *settings, Sites **sites, GError **error);

bool settings_leftovers(const Settings *settings, Leftovers *leftovers, GError **error);

/* Once asked for, sessionStorage is carried for the rest of the work. */
Carriage settings_carriage(const Settings *settings, Work *work);

GUri *settings_cdp(const Settings *settings, GError **error);
gint64 settings_wait_ms(const Settings *settings, gint64 default_s);
