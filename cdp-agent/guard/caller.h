/* One client of the tools, with the terms that it brought. */
#pragma once

#include "cdp-agent/guard/sentry.h"
#include "cdp-agent/session/conversation.h"

typedef struct {
	Host *host;
	Cards *cards;
	Conversation *conversation;
	Workspace *workspace;
	gint64 timeout_ms, idle_ms;
	bool needs_consent;
	GStrv denied; /* as in Rules */
	const Secrets *secrets;
} Caller;

static inline const Sentry *caller_sentry(const Caller *caller)
{
	return sentry_of(caller->conversation->warden);
}
