#include "fcgi/supervisor.h"

#include "fcgi/connection.h"
#include "fcgi/listener.h"
#include "fcgi/worker.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* Between a worker's death and its replacement, so that one that always dies does not spin. */
#define RESTART_PAUSE_US 50000

typedef struct {
	pid_t *pids; /* 0 where a worker is missing */
	size_t count;
	Metrics *metrics;
} Workers;

/* Returns true in a new worker. */
static bool start_missing(Workers *workers)
{
	pid_t supervisor = getpid();

	for (size_t i = 0; i < workers->count; i++) {
		if (workers->pids[i])
			continue;

		pid_t pid = fork();

		if (pid == 0) {
			prctl(PR_SET_PDEATHSIG, SIGTERM);
			if (getppid() != supervisor)
				raise(SIGTERM);
			return true;
		}
		if (pid < 0)
			command_say("cannot start a worker: %s", g_strerror(errno));
		workers->pids[i] = MAX(pid, 0);
	}
	return false;
}

static void reap(Workers *workers)
{
	for (size_t i = 0; i < workers->count; i++) {
		int status;

		if (!workers->pids[i] || waitpid(workers->pids[i], &status, WNOHANG) <= 0)
			continue;
		command_say("worker %d ended with %s %d%s; replacing it", workers->pids[i],
		            WIFSIGNALED(status) ? "signal" : "status",
		            WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status),
		            WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM
		                    ? ", as its request ran out of time"
		                    : "");
		metrics_count_restart(workers->metrics);
		workers->pids[i] = 0;
		g_usleep(RESTART_PAUSE_US);
	}
}

static void stop(const Workers *workers)
{
	for (size_t i = 0; i < workers->count; i++)
		if (workers->pids[i])
			kill(workers->pids[i], SIGTERM);
	while (wait(NULL) > 0)
		continue;
}

/* Each worker follows the key file too, but leaves the telling to this. */
static void follow_key_file(KeyFile *keys)
{
	g_autoptr(GError) error = NULL;

	if (!key_file_refresh(keys, &error))
		command_say("%s; going on with the keys from before", error->message);
}

bool supervisor_serve(const Settings *settings, GError **error)
{
	KeyFile *keys = connection_check_url(settings->database.url, error)
	                        ? key_file_load(settings->key_file, error)
	                        : NULL;

	if (!keys)
		return false;

	/* It is never connected here, so each worker gets a connection of its own. */
	g_autoptr(Store) store = store_new(&settings->database, keys);
	g_autoptr(Metrics) metrics = metrics_new(settings->workers);
	g_auto(Fd) listener = listener_open(settings->socket, settings->socket_group, error);
	g_autofree pid_t *pids = g_new0(pid_t, (size_t)settings->workers);
	Workers workers = { pids, (size_t)settings->workers, metrics };
	sigset_t awaited;

	if (listener < 0)
		return false;
	sigemptyset(&awaited);
	sigaddset(&awaited, SIGTERM);
	sigaddset(&awaited, SIGINT);
	sigaddset(&awaited, SIGCHLD);
	sigprocmask(SIG_BLOCK, &awaited, NULL);
	command_say("serving on %s with %zu workers", settings->socket, workers.count);
	for (int number = 0; number != SIGTERM && number != SIGINT;) {
		follow_key_file(keys);
		reap(&workers);
		if (start_missing(&workers)) {
			worker_run(listener, settings, store, metrics);
			return true;
		}
		number = sigtimedwait(&awaited, NULL, &(struct timespec){ .tv_sec = 1 });
	}

	/* No new request can arrive once the name is gone. */
	unlink(settings->socket);
	stop(&workers);
	return true;
}
