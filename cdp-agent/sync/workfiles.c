#include "cdp-agent/sync/workfiles.h"

#include "cdp-agent/sync/journal.h"

bool workfiles_exist(const Workdir *dir)
{
	return workdir_has(dir, BASE_FILE) || workdir_has(dir, WORKING_FILE) || workdir_has(dir, FINAL_FILE);
}

static bool call_damaged(const Workdir *dir, const char *name, GError **error)
{
	g_prefix_error(error, "%s/%s is damaged, and was left as it is ('stage --discard' starts again): ",
	               dir->path, name);
	return false;
}

/* Editors on Windows put a byte order mark in front. */
static Span text_of(const Buffer *contents)
{
	return file_skip_mark(buffer_span(contents));
}

static bool load_base(const Workdir *dir, Work *work, GError **error)
{
	g_auto(Buffer) contents = { 0 };
	gint64 changed_ms;

	if (!workdir_read(dir, BASE_FILE, &contents, &changed_ms, error))
		return false;

	g_autoptr(Snapshot) snapshot = snapshot_parse(text_of(&contents), error);

	if (!snapshot ||
	    (!snapshot->state && !problem_set(error, PROBLEM_INVALID_BODY, "/state is required")))
		return call_damaged(dir, BASE_FILE, error);
	ledger_take_snapshot(&work->ledger, snapshot, false, CLAMP(changed_ms, 1, work->now_ms()));
	return true;
}

/* Checks that the file is JSON even if it is not the newer one: one that was cut short may well have been. */
static bool read_journal(const Workdir *dir, const char *name, Buffer *contents, gint64 *saved_ms,
                         GError **error)
{
	Span whole;

	*saved_ms = -1;
	if (!workdir_has(dir, name))
		return true;
	if (!workdir_read(dir, name, contents, saved_ms, error))
		return false;
	if (!reader_document(text_of(contents), READER_MAX_DEPTH, shape_any, &whole, error))
		return call_damaged(dir, name, error);
	*saved_ms = journal_saved_ms(whole, *saved_ms);
	return true;
}

static bool load_journal(const Workdir *dir, Work *work, GError **error)
{
	g_auto(Buffer) working = { 0 }, final = { 0 };
	gint64 working_ms, final_ms;

	if (!read_journal(dir, WORKING_FILE, &working, &working_ms, error) ||
	    !read_journal(dir, FINAL_FILE, &final, &final_ms, error))
		return false;
	if (working_ms < 0 && final_ms < 0)
		return true;

	bool is_final = final_ms >= working_ms;
	gint64 saved_ms = MAX(working_ms, final_ms);

	work->saved_ms = saved_ms;
	return journal_read(text_of(is_final ? &final : &working), CLAMP(saved_ms, 1, work->now_ms()), work,
	                    error) ||
	       call_damaged(dir, is_final ? FINAL_FILE : WORKING_FILE, error);
}

static bool write_journal(const Workdir *dir, const Work *work, bool final, GError **error)
{
	g_auto(Buffer) json = { 0 };

	/* The file that was read may come from a host whose clock is ahead. */
	journal_write(&json, work, MAX(work->now_ms(), work->saved_ms + 1));
	return workdir_write(dir, WORKING_FILE, buffer_span(&json), error) &&
	       (!final || workdir_write(dir, FINAL_FILE, buffer_span(&json), error));
}

static bool store(const Work *work, void *dir, GError **error)
{
	return write_journal(dir, work, false, error);
}

Work *workfiles_load(Workdir *dir, GError **error)
{
	g_autoptr(Work) work = work_new();

	work->store = store;
	work->place = dir;
	if ((workdir_has(dir, BASE_FILE) && !load_base(dir, work, error)) || !load_journal(dir, work, error))
		return NULL;
	return g_steal_pointer(&work);
}

Work *workfiles_load_staged(Workdir *dir, GError **error)
{
	if (workfiles_exist(dir))
		return workfiles_load(dir, error);
	problem_set(error, PROBLEM_NOT_FOUND,
	            "there is no " BASE_FILE " in %s; run 'cdp-agent stage' first, or check --dir",
	            dir->path);
	return NULL;
}

bool workfiles_check_owner(const Workdir *dir, const Work *work, const Owner *owner, GError **error)
{
	OwnerPart part = owner_conflict(&work->ledger.stamp.owner, owner);

	return part == OWNER_PARTS ||
	       problem_set(error, PROBLEM_FORBIDDEN,
	                   "the files in %s belong to another %s, '%s'; check --%s and --dir", dir->path,
	                   owner_parts[part].word, work->ledger.stamp.owner.names[part],
	                   owner_parts[part].word);
}

bool workfiles_finish(const Workdir *dir, const Work *work, GError **error)
{
	return write_journal(dir, work, true, error);
}

static bool write_base(const Workdir *dir, const Snapshot *snapshot, GError **error)
{
	g_auto(Buffer) json = { 0 };

	snapshot_write(&json, snapshot);
	return workdir_write(dir, BASE_FILE, buffer_span(&json), error);
}

bool workfiles_stage(const Workdir *dir, const Snapshot *snapshot, GError **error)
{
	return workfiles_remove(dir, error) && write_base(dir, snapshot, error);
}

bool workfiles_refresh(const Workdir *dir, const Work *work, GError **error)
{
	return write_journal(dir, work, workdir_has(dir, FINAL_FILE), error) &&
	       write_base(dir, &(Snapshot){ .stamp = work->ledger.stamp, .state = work->ledger.base }, error);
}

bool workfiles_remove_others(const Workdir *dir, GError **error)
{
	return workdir_remove(dir, FINAL_FILE, error) && workdir_remove(dir, BASE_FILE, error);
}

/* working.json is the last to go, as it alone may know that the changes were committed. */
bool workfiles_remove(const Workdir *dir, GError **error)
{
	return workfiles_remove_others(dir, error) && workdir_remove(dir, WORKING_FILE, error);
}
