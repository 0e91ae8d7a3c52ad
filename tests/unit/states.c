#include "tests/unit/states.h"

Export export_from(Span json)
{
	Export export = export_of(state_new());
	g_autoptr(GError) error = NULL;

	reader_document(json, READER_MAX_DEPTH, export_read, &export, &error);
	assert_no_error(error);
	return export;
}

State *state_from(Span json)
{
	g_auto(Export) export = export_from(json);

	return g_steal_pointer(&export.entries);
}

Commit *commit_parse(Span body, unsigned max_depth, GError **error)
{
	g_autoptr(Commit) commit = commit_new();

	return reader_document(body, max_depth, commit_read, commit, error) ? g_steal_pointer(&commit) : NULL;
}

Span state_json(const State *state)
{
	g_auto(Buffer) out = { 0 };

	export_write(&out, &(Export){ .entries = (State *)state });
	return span_of(g_intern_string(out.data));
}

const Entry *state_first(const State *state)
{
	StateWalk walk = state_walk(state);

	return state_next(&walk);
}

bool states_match(const State *a, const State *b)
{
	STATE_FOR_EACH(entry, a) {
		const Entry *other = state_find(b, entry);

		if (!other || !span_equal(entry->value, other->value))
			return false;
	}
	return state_count(a) == state_count(b);
}
