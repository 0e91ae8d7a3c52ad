/* What `run` lasts as long as: a command, or the time until a signal. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* From here on SIGTERM, SIGINT and SIGHUP do not end the process. */
void child_catch_signals(void);

void child_await_signal(void);

/* Runs a command and passes those signals on to it. `*status` is as a shell would give it. */
bool child_run(char **words, char **environment, int *status, GError **error);
