#include "fcgi/worker.h"

#include "common/clock.h"
#include "fcgi/router.h"

#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

/* While busy, a worker keeps this much freed memory, since fresh pages cost more than the work does. */
#define KEPT_BYTES (32 * 1024 * 1024)

static volatile sig_atomic_t stopping;

static void on_stop(int number)
{
	stopping = true;
}

static void catch_signals(void)
{
	/* A request's reads and writes resume after the signal. accept() does not, as it has a timeout. */
	struct sigaction action = { .sa_handler = on_stop, .sa_flags = SA_RESTART };
	sigset_t none;

	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGINT, &action, NULL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static bool has_callers(int listener)
{
	return poll(&(struct pollfd){ .fd = listener, .events = POLLIN }, 1, 0) > 0;
}

void worker_run(int listener, const Settings *settings, Store *store, Metrics *metrics)
{
	FCGX_Request fcgi;
	bool worked = false;

	mallopt(M_MMAP_THRESHOLD, KEPT_BYTES);
	mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
	FCGX_Init();
	FCGX_InitRequest(&fcgi, listener, FCGI_FAIL_ACCEPT_ON_INTR);
	catch_signals();
	while (!stopping || has_callers(listener)) {
		if (FCGX_Accept_r(&fcgi) == 0) {
			g_auto(Request) request = { .fcgi = &fcgi,
				                    .store = store,
				                    .limits = &settings->limits,
				                    .metrics = metrics,
				                    .received_ms = clock_now_ms() };

			alarm((unsigned)settings->request_timeout_s);
			key_file_refresh(store->keys, NULL);
			router_answer(&request);
			alarm(0);
			worked = true;
		} else if (worked) {
			db_shrink(store->db);
			malloc_trim(0);
			worked = false;
		}
	}
}
