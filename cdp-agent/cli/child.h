/* What `run` lasts as long as: a command, or the time until a signal. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* From here on SIGTERM, SIGINT and SIGHUP do not end the process. */
void child_catch_signals(void);

/* Returns whether one came in that time. */
bool child_await_signal(gint64 timeout_ms);

/* Runs a command and passes those signals on to it. `*status` is as a shell would give it. */
bool child_run(char **words, char **environment, int *status, GError **error);
