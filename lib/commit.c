#include "lib/commit.h"

static Commit *commit_of(State *base, State *entries)
{
	Commit *commit = g_new0(Commit, 1);

	commit->base = base;
	commit->export = export_of(entries);
	commit->sequence = -1;
	return commit;
}

Commit *commit_new(void)
{
	return commit_of(state_new(), state_new());
}

void commit_free(Commit *commit)
{
	state_free(commit->base);
	export_clear(&commit->export);
	g_free(commit->run_id);
	g_free(commit->writer);
	g_free(commit);
}

bool commit_read(Reader *reader, void *target, GError **error)
{
	static const Field fields[] = {
		{ "base_version", shape_count, offsetof(Commit, base_version), true },
		{ "base_state", export_read_entries, offsetof(Commit, base), true },
		{ "new_state", export_read, offsetof(Commit, export), true },
		{ "run_id", shape_label, offsetof(Commit, run_id), false },
		{ "writer", shape_label, offsetof(Commit, writer), false },
		{ "sequence", shape_count, offsetof(Commit, sequence), false },
		{ 0 },
	};
	const Commit *commit = target;

	if (!shape_read(reader, fields, UNKNOWN_REFUSED, target, error))
		return false;
	if (commit->writer && commit->sequence < 0)
		return problem_set(error, PROBLEM_INVALID_BODY, "/sequence is required with a writer");
	if (!commit->writer && commit->sequence >= 0)
		return problem_set(error, PROBLEM_INVALID_BODY, "/writer is required with a sequence");
	return true;
}

Commit *commit_parse(Span body, unsigned max_depth, GError **error)
{
	g_autoptr(Commit) commit = commit_of(state_new_view(), state_new_view());

	return reader_document(body, max_depth, commit_read, commit, error) ? g_steal_pointer(&commit) : NULL;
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
