#include "cdp-agent/sync/work.h"

#include "cdp-agent/sync/notes.h"
#include "common/clock.h"

Work *work_new(void)
{
	Work *work = g_new0(Work, 1);

	ledger_init(&work->ledger);
	work->mirrors = g_ptr_array_new_with_free_func((GDestroyNotify)mirror_free);
	work->notes = state_new();
	work->now_ms = clock_now_ms;
	return work;
}

void work_free(Work *work)
{
	ledger_clear(&work->ledger);
	g_ptr_array_unref(work->mirrors);
	state_free(work->notes);
	g_free(work);
}

Mirror *work_mirror(Work *work, const char *context)
{
	for (guint i = 0; i < work->mirrors->len; i++)
		if (g_str_equal(((Mirror *)work->mirrors->pdata[i])->context, context))
			return work->mirrors->pdata[i];

	Mirror *mirror = mirror_new(context, &work->ledger);

	g_ptr_array_add(work->mirrors, mirror);
	return mirror;
}

void work_note(Work *work, const State *notes, State *also)
{
	notes_add_all(work->notes, notes);
	if (also)
		notes_add_all(also, notes);
	work->unsaved |= state_count(notes) > 0;
}

bool work_save(Work *work, GError **error)
{
	if (work->unsaved && !work->store(work, work->place, error))
		return false;
	work->unsaved = false;
	return true;
}
