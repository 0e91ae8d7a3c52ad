/* Who drives: the agent, or the user who has taken over. For any thread but the I/O thread. */
#pragma once

#include "cdp-agent/session/conversation.h"

typedef enum {
	HOLDER_AGENT,
	HOLDER_USER
} Holder;

/* As the user writes them, by Holder; the list ends with NULL. */
extern const char *const holder_names[];

/* A NULL session stands for all of them, for those to come, and for the tabs that no session has.
 * Handing anything back also hands back those last two, and waits until the user's changes are saved. */
void holder_set(Registry *registry, Session *session, Holder holder);
Holder holder_of(Registry *registry, Session *session);

/* Fails if the user has handed the session back, and the agent has not looked at it since. */
bool holder_check_look(Session *session, bool is_looking, GError **error);
