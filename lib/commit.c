#include "lib/commit.h"

Commit *commit_new(void)
{
	Commit *commit = g_new0(Commit, 1);

	commit->base = state_new();
	commit->export = export_of(state_new());
	commit->sequence = -1;
	return commit;
}

void commit_free(Commit *commit)
{
	state_free(commit->base);
	export_clear(&commit->export);
	g_free(commit->run_id);
	g_free(commit->writer);
	g_free(commit);
}

bool commit_scan(Reader *reader, void *target, GError **error)
{
	typedef struct {
		Commit commit;
		CommitScan scan;
	} Members;
	static const Field fields[] = {
		{ "base_version", shape_count, offsetof(Members, commit.base_version), true },
		{ "base_state", export_scan, offsetof(Members, scan.base_state), true },
		{ "new_state", export_scan, offsetof(Members, scan.new_state), true },
		{ "run_id", shape_label, offsetof(Members, commit.run_id), false },
		{ "writer", shape_label, offsetof(Members, commit.writer), false },
		{ "sequence", shape_count, offsetof(Members, commit.sequence), false },
		{ 0 },
	};
	const CommitScan *scan = target;
	Commit *commit = scan->commit;
	Members members = { *commit, *scan };
	bool read = shape_read(reader, fields, UNKNOWN_REFUSED, &members, error);

	*commit = members.commit;
	if (!read)
		return false;
	if (commit->writer && commit->sequence < 0)
		return problem_set(error, PROBLEM_INVALID_BODY, "/sequence is required with a writer");
	if (!commit->writer && commit->sequence >= 0)
		return problem_set(error, PROBLEM_INVALID_BODY, "/writer is required with a sequence");
	return true;
}

bool commit_read(Reader *reader, void *target, GError **error)
{
	Commit *commit = target;
	CommitScan scan = { commit, export_entries_sink(commit->base), export_sink(&commit->export) };

	return commit_scan(reader, &scan, error);
}

void commit_write(Buffer *out, const Commit *commit)
{
	buffer_add_char(out, '{');
	json_encode_count_member(out, "base_version", commit->base_version);
	json_encode_text_member(out, "run_id", commit->run_id);
	json_encode_text_member(out, "writer", commit->writer);
	if (commit->writer)
		json_encode_count_member(out, "sequence", commit->sequence);
	json_encode_name(out, "base_state");
	export_write(out, &(Export){ .entries = commit->base });
	json_encode_name(out, "new_state");
	export_write(out, &commit->export);
	buffer_add_char(out, '}');
}
