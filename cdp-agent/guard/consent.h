/* The user agrees, once in each conversation, before its agent may use their logins or their browser. */
#pragma once

#include "cdp-agent/guard/caller.h"

/* The time spent waiting for the user is not the task's. */
bool consent_check(Caller *caller, Task *task, GError **error);
