/* Time in milliseconds: the date, and deadlines, which no change of the date moves. */
#pragma once

#include <glib.h>
#include <stdbool.h>

static inline gint64 clock_now_ms(void)
{
	return g_get_real_time() / 1000;
}

/* In the units of g_get_monotonic_time(). */
typedef gint64 Deadline;

static inline Deadline deadline_in(gint64 ms)
{
	return g_get_monotonic_time() + ms * 1000;
}

static inline bool deadline_passed(Deadline deadline)
{
	return g_get_monotonic_time() >= deadline;
}

static inline int deadline_left_ms(Deadline deadline)
{
	return (int)CLAMP((deadline - g_get_monotonic_time() + 999) / 1000, 0, G_MAXINT);
}
