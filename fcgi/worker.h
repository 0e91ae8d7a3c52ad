/* One worker process. */
#pragma once

#include "fcgi/keyring.h"
#include "fcgi/settings.h"

/* Answers requests one at a time. After SIGTERM it answers those that are waiting, and returns.
 * accept() on the listener must time out, which is when the worker tidies up. */
void worker_run(int listener, const Settings *settings, const Keyring *keyring);
