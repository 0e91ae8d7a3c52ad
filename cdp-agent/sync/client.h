/* The service over HTTP. For one thread at a time. */
#pragma once

#include "cdp-agent/sync/uplink.h"

/* A token, or the file that holds one. Both are NULL if there is none. */
typedef struct {
	const char *variable; /* that it came from, for messages */
	const char *text, *file;
	bool is_internal;
} Credential;

typedef struct Client Client;

/* Copies `owner`, whose missing names are not sent. `run_id` may be NULL. */
Client *client_new(const char *url, Credential credential, const Owner *owner, const char *run_id,
                   GError **error);
void client_free(Client *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Client, client_free)

/* Adds the names that the client lacks. */
void client_name_owner(Client *client, const Owner *owner);

Service *client_service(Client *client);

/* For any thread: the request under way fails, and so does every later one, until client_resume(). */
void client_interrupt(Client *client);
void client_resume(Client *client);

/* `sites` is NULL for all. */
Snapshot *client_clear(Client *client, Sites *sites, bool all_profiles, GError **error);

/* Appends the reply, which is JSON. `ttl_s` is -1 for the default. */
bool client_mint(Client *client, gint64 ttl_s, bool read_only, Sites *sites, Buffer *reply, GError **error);
