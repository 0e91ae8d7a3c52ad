/* The time that one tool call has, and how it can fail. Messages are for the model, and say what to do next.
 */
#pragma once

#include "common/clock.h"

#define TASK_ERROR (task_error_quark())

#define TASK_TAKEN_OVER                                                                                      \
	"The user has taken over the browser. Wait until they hand it back, and then take a snapshot."

typedef enum {
	TASK_ERROR_FAILED,
	TASK_ERROR_GAVE_UP, /* out of time, or cancelled */
	TASK_ERROR_DIALOG   /* a dialog has stopped the page */
} TaskError;

GQuark task_error_quark(void);

/* What the user does to a session's calls. Each member is atomic. */
typedef struct {
	int taken_over; /* they fail */
	int held_up;    /* a count of open questions, during which their time stands still */
	int ended;      /* the session is over, and so are its questions */
} Sway;

typedef struct {
	Deadline deadline;
	gint64 timeout_ms;
	int cancelled; /* atomic */
	Sway *sway;    /* atomic; NULL unless it works on pages */
} Task;

/* Fails once the task is over. */
bool task_check(Task *task, GError **error);

/* When a wait should next look up, to see whether the task is over. */
Deadline task_glance(const Task *task);

/* Sets TASK_ERROR_FAILED and returns false. */
bool task_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
