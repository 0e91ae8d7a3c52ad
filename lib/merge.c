#include "lib/merge.h"

static const char *const skip_names[] = {
	[SKIP_NONE] = "",
	[SKIP_NEWER_VALUE] = "newer_value",
	[SKIP_DELETED] = "deleted",
	[SKIP_NOT_OBSERVED] = "not_observed",
	[SKIP_NOT_IN_BASE] = "not_in_base",
	[SKIP_SITE_CLEARED] = "site_cleared",
	[SKIP_SITE_NOT_ALLOWED] = "site_not_allowed",
};

static bool was_observed(const State *observed, Scope scope)
{
	if (state_has_scope(observed, scope))
		return true;
	if (scope.kind != KIND_COOKIES)
		return false;

	g_autofree char *twin =
		scope.name[0] == '.' ? g_strdup(scope.name + 1) : g_strconcat(".", scope.name, NULL);

	return state_has_scope(observed, (Scope){ scope.kind, twin });
}

GArray *merge_list_changes(const State *base, const Export *export)
{
	GArray *changes = g_array_new(FALSE, FALSE, sizeof(Change));

	STATE_FOR_EACH(entry, export->entries) {
		const Entry *before = state_find(base, entry);

		if (entry_equal(before, entry))
			continue;

		const Entry *age = state_find(export->ages, entry);
		Change change = { entry_same_value(before, entry) ? CHANGE_REFRESH : CHANGE_SET, entry,
			          before, age ? age->ms : 0, SKIP_NONE };

		g_array_append_val(changes, change);
	}
	STATE_FOR_EACH(tombstone, export->tombstones) {
		const Entry *before = state_find(base, tombstone),
			    *kept = state_find(export->entries, tombstone);
		Change change = { CHANGE_DELETE, tombstone, before, 0,
			          was_observed(export->observed, tombstone->scope) ? SKIP_NONE
			                                                           : SKIP_NOT_OBSERVED };

		if (!kept || entry_equal(before, kept))
			g_array_append_val(changes, change);
	}
	return changes;
}

static Skip judge(const Change *change, const Entry *stored, bool base_is_current, gint64 now_ms)
{
	if (!stored)
		return change->type == CHANGE_REFRESH ? SKIP_DELETED : SKIP_NONE;
	if (entry_same_value(stored, change->before))
		return SKIP_NONE;
	if (change->type == CHANGE_DELETE && !change->before)
		return base_is_current ? SKIP_NONE : SKIP_NOT_IN_BASE;
	if (change->type != CHANGE_SET)
		return SKIP_NEWER_VALUE;

	/* A change with no age wins whatever the clock says. */
	bool older = change->age_ms > 0 && now_ms - change->age_ms < stored->ms;

	return older && !entry_equal(stored, change->entry) ? SKIP_NEWER_VALUE : SKIP_NONE;
}

bool merge_apply(State *current, Change *change, bool base_is_current, gint64 now_ms)
{
	const Entry *stored = state_find(current, change->entry);

	if (!change->skip)
		change->skip = judge(change, stored, base_is_current, now_ms);
	if (change->skip)
		return false;
	if (change->type == CHANGE_DELETE) {
		state_remove(current, change->entry);
		return stored != NULL;
	}

	Entry merged = *change->entry;

	merged.ms = stored ? stored->ms : 0;
	if (change->type == CHANGE_SET)
		merged.ms = MAX(merged.ms, now_ms - change->age_ms);
	state_put(current, &merged);
	return true;
}

const char *merge_skip_name(Skip skip)
{
	return skip_names[skip];
}

void merge_write_skipped(Buffer *out, const GArray *changes)
{
	bool any = false;

	ARRAY_FOR_EACH(const Change, change, changes) {
		if (!change->skip)
			continue;
		buffer_add_text(out, any ? ",{" : ",\"skipped\":[{");
		json_encode_text_member(out, "kind", kinds[change->entry->scope.kind].member);
		buffer_add_text(out, ",\"key\":{");
		key_write(out, change->entry);
		buffer_add_char(out, '}');
		json_encode_text_member(out, "reason", merge_skip_name(change->skip));
		buffer_add_char(out, '}');
		any = true;
	}
	if (any)
		buffer_add_char(out, ']');
}
