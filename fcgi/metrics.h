/* Counters that the supervisor and all its workers share. None names a user or a site. */
#pragma once

#include "lib/buffer.h"
#include "lib/problem.h"

#define METRICS_MAX_ROUTES 16

typedef struct Metrics Metrics;

/* Call this before forking. */
Metrics *metrics_new(gint64 workers);
void metrics_free(Metrics *metrics);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Metrics, metrics_free)

typedef struct {
	size_t route; /* below METRICS_MAX_ROUTES */
	const GError *error;
	gint64 duration_us;
	size_t received_bytes, sent_bytes;
} Served;

void metrics_count_request(Metrics *metrics, const Served *served);
void metrics_count_restart(Metrics *metrics);

/* Appends Prometheus text. `route_names` has METRICS_MAX_ROUTES names, with NULL for a number not in use. */
void metrics_write(const Metrics *metrics, const char *const *route_names, Buffer *out);
