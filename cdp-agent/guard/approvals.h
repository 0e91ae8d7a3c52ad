/* Submitting, downloading and uploading, each of which the user may allow, deny or want to be asked about. */
#pragma once

#include "cdp-agent/session/session.h"

typedef struct {
	Deed deed;
	const char *url; /* where it goes, or comes from */
	GStrv names;     /* of the fields or files; taken over */
} Plea;

/* For a call, which waits for the answer. That time is not the task's. */
bool approvals_ask(Session *session, Task *task, Plea plea, GError **error);

/* The rest is called with the session's lock held. */

/* For what a page has begun. The session's calls wait meanwhile, and a no is their refusal. `then` runs once,
 * now or on another thread, with the lock held. */
typedef void (*Verdict)(Session *session, bool yes, void *data);
void approvals_hold(Session *session, Plea plea, Verdict then, void *data);

/* A yes that was given before the browser began the deed also serves for it, once and for a short while. */
void approvals_give_pass(Session *session, Deed deed, const char *url);
bool approvals_use_pass(Session *session, Deed deed, const char *url);

/* Decides on the downloads that have just begun. */
void approvals_see_downloads(Session *session);
