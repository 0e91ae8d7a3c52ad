/* What a commit's new_state would take up once stored, found without building it.
 *
 * Building a state costs time and memory for each entry, and a body can hold millions. This costs one
 * pass over the text and a few megabytes. Both figures are lower bounds, except that a repeated key counts
 * each time. */
#pragma once

#include "lib/problem.h"

typedef struct {
	char *largest_host; /* canonical; NULL if there is none */
	gint64 host_bytes, profile_bytes;
} Forecast;

void forecast_clear(Forecast *forecast);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Forecast, forecast_clear)

/* Fills a zeroed forecast. Fails on bad syntax or nesting only: values of the wrong shape count for nothing.
 */
bool forecast_commit(Span body, unsigned max_depth, Forecast *forecast, GError **error);
