#include "fcgi/metrics.h"

#include <stdatomic.h>
#include <sys/mman.h>

/* An outcome is a Problem, or this. */
#define OUTCOME_OK PROBLEM_COUNT

static const gint64 bucket_us[] = { 1000, 5000, 25000, 100000, 500000, 2500000, 10000000, G_MAXINT64 };

typedef struct {
	atomic_ullong outcomes[OUTCOME_OK + 1];
	atomic_ullong buckets[G_N_ELEMENTS(bucket_us)]; /* each request is in one */
	atomic_ullong duration_us;
} RouteCounts;

struct Metrics {
	RouteCounts routes[METRICS_MAX_ROUTES];
	atomic_ullong received_bytes, sent_bytes, restarts;
	unsigned long long workers, started_s;
};

Metrics *metrics_new(gint64 workers)
{
	Metrics *metrics =
		mmap(NULL, sizeof *metrics, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (metrics == MAP_FAILED)
		g_error("out of memory for metrics");
	metrics->workers = (unsigned long long)workers;
	metrics->started_s = (unsigned long long)(g_get_real_time() / G_USEC_PER_SEC);
	return metrics;
}

void metrics_free(Metrics *metrics)
{
	munmap(metrics, sizeof *metrics);
}

void metrics_count_request(Metrics *metrics, const Served *served)
{
	RouteCounts *counts = &metrics->routes[served->route];
	size_t bucket = 0;

	while (served->duration_us > bucket_us[bucket])
		bucket++;
	counts->outcomes[served->error ? problem_from_code(problem_info(served->error)->code) : OUTCOME_OK]++;
	counts->buckets[bucket]++;
	counts->duration_us += (unsigned long long)served->duration_us;
	metrics->received_bytes += served->received_bytes;
	metrics->sent_bytes += served->sent_bytes;
}

void metrics_count_restart(Metrics *metrics)
{
	metrics->restarts++;
}

static void describe(Buffer *out, const char *name, const char *type, const char *help)
{
	buffer_printf(out, "# HELP authstate_%s %s\n# TYPE authstate_%s %s\n", name, help, name, type);
}

static void write_single(Buffer *out, const char *name, unsigned long long value, const char *help)
{
	describe(out, name, g_str_has_suffix(name, "_total") ? "counter" : "gauge", help);
	buffer_printf(out, "authstate_%s %llu\n", name, value);
}

static void write_outcomes(Buffer *out, const char *route, const RouteCounts *counts)
{
	for (int outcome = 0; outcome <= OUTCOME_OK; outcome++) {
		const ProblemInfo *info =
			outcome == OUTCOME_OK ? &(ProblemInfo){ .code = "ok" }
					      : problem_info(&(GError){ .domain = PROBLEM, .code = outcome });

		/* What an alert watches is there from the start, so that its first rise shows. */
		if (counts->outcomes[outcome] || info->status / 100 != 4)
			buffer_printf(out, "authstate_requests_total{route=\"%s\",outcome=\"%s\"} %llu\n",
			              route, info->code, counts->outcomes[outcome]);
	}
}

static void write_durations(Buffer *out, const char *route, const RouteCounts *counts)
{
	const char *name = "authstate_request_duration_seconds";
	unsigned long long count = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(bucket_us); i++) {
		char bound[G_ASCII_DTOSTR_BUF_SIZE] = "+Inf";

		if (bucket_us[i] != G_MAXINT64)
			g_ascii_formatd(bound, sizeof bound, "%g", (double)bucket_us[i] / G_USEC_PER_SEC);
		count += counts->buckets[i];
		buffer_printf(out, "%s_bucket{route=\"%s\",le=\"%s\"} %llu\n", name, route, bound, count);
	}
	buffer_printf(out, "%s_sum{route=\"%s\"} %.6f\n%s_count{route=\"%s\"} %llu\n", name, route,
	              (double)counts->duration_us / G_USEC_PER_SEC, name, route, count);
}

static void write_routes(Buffer *out, const Metrics *metrics, const char *const *route_names,
                         void (*write_route)(Buffer *out, const char *route, const RouteCounts *counts))
{
	for (size_t i = 0; i < METRICS_MAX_ROUTES; i++)
		if (route_names[i])
			write_route(out, route_names[i], &metrics->routes[i]);
}

void metrics_write(const Metrics *metrics, const char *const *route_names, Buffer *out)
{
	describe(out, "requests_total", "counter",
	         "Requests that reached a worker, by ok or their error's code.");
	write_routes(out, metrics, route_names, write_outcomes);
	describe(out, "request_duration_seconds", "histogram", "Time that a worker took to have a reply.");
	write_routes(out, metrics, route_names, write_durations);
	write_single(out, "received_bytes_total", metrics->received_bytes, "Bytes of request bodies.");
	write_single(out, "sent_bytes_total", metrics->sent_bytes, "Bytes of reply bodies.");
	write_single(out, "workers", metrics->workers, "Worker processes.");
	write_single(out, "worker_restarts_total", metrics->restarts,
	             "Workers that ended and were replaced.");
	write_single(out, "start_time_seconds", metrics->started_s,
	             "When the service started, in Unix time.");
}
