/* One client of the tools, with the terms that it brought. */
#pragma once

#include "cdp-agent/session/conversation.h"

typedef enum {
	ANSWER_NO,
	ANSWER_YES,
	ANSWER_NO_ONE /* the client has no way to ask a person */
} Answer;

typedef struct Caller Caller;

struct Caller {
	Host *host;
	Conversation *conversation;
	Workspace *workspace;
	gint64 timeout_ms, idle_ms;
	bool needs_consent;

	/* Puts a question to the user, for the call that has this task. No answer by the deadline is a no. */
	Answer (*ask)(Caller *caller, Task *task, const char *question, Deadline deadline);
};
