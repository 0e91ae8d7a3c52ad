#include "cdp-agent/cli/child.h"

#include "cdp-agent/cdp/io.h"

#include <gio/gio.h>
#include <glib-unix.h>
#include <signal.h>

#define STATUS_BY_SIGNAL 128

/* What has happened: a signal's number, or the end of the child. */
static GAsyncQueue *events;
#define CHILD_ENDED (-1)

static gboolean on_signal(void *number)
{
	g_async_queue_push(events, number);
	return G_SOURCE_CONTINUE;
}

void child_catch_signals(void)
{
	static const int numbers[] = { SIGTERM, SIGINT, SIGHUP };
	struct sigaction action;

	events = g_async_queue_new();
	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
		/* nohup has asked for that one to be ignored. */
		if (numbers[i] != SIGHUP || sigaction(SIGHUP, NULL, &action) != 0 ||
		    action.sa_handler != SIG_IGN)
			g_source_unref(io_attach(g_unix_signal_source_new(numbers[i]), on_signal,
			                         (void *)&numbers[i], NULL));
}

bool child_await_signal(gint64 timeout_ms)
{
	return g_async_queue_timeout_pop(events, (guint64)timeout_ms * 1000) != NULL;
}

static void *await_child(void *child)
{
	static const int ended = CHILD_ENDED;

	g_subprocess_wait(child, NULL, NULL);
	g_async_queue_push(events, (void *)&ended);
	return NULL;
}

static void restore_signals(void *unused)
{
	signal(SIGPIPE, SIG_DFL);
}

bool child_run(char **words, char **environment, int *status, GError **error)
{
	g_autoptr(GSubprocessLauncher) launcher =
		g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDIN_INHERIT | G_SUBPROCESS_FLAGS_INHERIT_FDS);

	g_subprocess_launcher_set_environ(launcher, environment);
	g_subprocess_launcher_set_child_setup(launcher, restore_signals, NULL, NULL);

	g_autoptr(GSubprocess) child =
		g_subprocess_launcher_spawnv(launcher, (const char *const *)words, error);

	if (!child)
		return false;

	GThread *waiter = g_thread_new("child", await_child, child);

	for (int event; (event = *(const int *)g_async_queue_pop(events)) != CHILD_ENDED;)
		/* The terminal has sent its Ctrl-C to the child too. */
		if (event != SIGINT || tcgetpgrp(STDIN_FILENO) != getpgrp())
			g_subprocess_send_signal(child, event);
	g_thread_join(waiter);
	*status = g_subprocess_get_if_exited(child) ? g_subprocess_get_exit_status(child)
	                                            : STATUS_BY_SIGNAL + g_subprocess_get_term_sig(child);
	return true;
}
