/* One worker process. */
#pragma once

#include "fcgi/metrics.h"
#include "fcgi/store.h"

/* Answers requests one at a time. After SIGTERM it answers those that are waiting, and returns.
 * accept() on the listener must time out, which is when the worker tidies up.
 * A request that outlasts its timeout ends the process with SIGALRM. */
void worker_run(int listener, const Settings *settings, Store *store, Metrics *metrics);
