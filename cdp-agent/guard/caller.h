/* One client of the tools, with the terms that it brought. */
#pragma once

#include "cdp-agent/guard/cards.h"
#include "cdp-agent/session/conversation.h"

typedef struct {
	Host *host;
	Cards *cards;
	Conversation *conversation;
	Workspace *workspace;
	gint64 timeout_ms, idle_ms;
	bool needs_consent;
} Caller;
