/* Conversations, each of which owns sessions that no other can name. For any thread. */
#pragma once

#include "cdp-agent/session/session.h"

typedef struct Registry Registry;

typedef struct {
	Registry *registry;
	char *id; /* NULL for one that ends with its client */
	Warden *warden;

	/* Under the registry's lock. */
	unsigned clients;
	GPtrArray *sessions;
	Session *current;

	int consent; /* atomic; see consent.h */
} Conversation;

Registry *registry_new(Host *host);

/* Releases every session. No client may be left. */
void registry_free(Registry *registry);

/* Releases the sessions that have been idle for long enough, unless the browser is away. */
void registry_release_idle(Registry *registry);

Host *registry_host(const Registry *registry);

/* References to every conversation's sessions. */
GPtrArray *registry_sessions(Registry *registry);

/* Whether new sessions start in the user's hands. */
bool registry_is_taken_over(Registry *registry);
void registry_set_taken_over(Registry *registry, bool taken_over);

/* Whether a session of any conversation has this tab. */
bool registry_has_tab(Registry *registry, const char *tab);

/* Clients whose wardens guard differently share no conversation, whatever its id. */
Conversation *conversation_enter(Registry *registry, const char *id, Warden *warden);
void conversation_leave(Conversation *conversation);

/* Each gives a new reference. With no handle, the current session is found, or NULL. A new one becomes
 * current. */
Session *conversation_find(Conversation *conversation, const char *handle);
Session *conversation_add(Conversation *conversation, Workspace *workspace, gint64 idle_ms,
                          bool unless_current);

/* References to its sessions. */
GPtrArray *conversation_list(Conversation *conversation);

/* Takes a session out, and ends it. */
void conversation_end(Conversation *conversation, Session *session, bool close);
