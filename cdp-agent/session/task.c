#include "cdp-agent/session/task.h"

#define GLANCE_MS 15

G_DEFINE_QUARK(task_error, task_error)

bool task_check(Task *task, GError **error)
{
	if (task->sway && g_atomic_int_get(&task->sway->held_up))
		task->deadline = MAX(task->deadline, deadline_in(task->timeout_ms));
	if (g_atomic_int_get(&task->cancelled))
		g_set_error(error, TASK_ERROR, TASK_ERROR_GAVE_UP, "The call was cancelled.");
	else if (task->sway && g_atomic_int_get(&task->sway->taken_over))
		task_fail(error, TASK_TAKEN_OVER);
	else if (deadline_passed(task->deadline))
		g_set_error(error, TASK_ERROR, TASK_ERROR_GAVE_UP,
		            "The call timed out after %" G_GINT64_FORMAT
		            " s. The page can still be used: take a snapshot to see where it is.",
		            task->timeout_ms / 1000);
	else
		return true;
	return false;
}

Deadline task_glance(const Task *task)
{
	return MIN(task->deadline, deadline_in(GLANCE_MS));
}

bool task_fail(GError **error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_propagate_error(error, g_error_new_valist(TASK_ERROR, TASK_ERROR_FAILED, format, args));
	va_end(args);
	return false;
}
