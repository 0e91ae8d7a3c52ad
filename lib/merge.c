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

bool merge_classify(const Entry *before, const Entry *entry, bool tombstoned, ChangeType *type)
{
	if (!entry || entry_equal(before, entry)) {
		*type = CHANGE_DELETE;
		return tombstoned;
	}
	*type = entry->scope.kind == KIND_COOKIES && entry_same_value(before, entry) ? CHANGE_REFRESH
	                                                                             : CHANGE_SET;
	return true;
}

char *merge_twin_of(Scope scope)
{
	if (scope.kind != KIND_COOKIES)
		return NULL;
	return scope.name[0] == '.' ? g_strdup(scope.name + 1) : g_strconcat(".", scope.name, NULL);
}

static bool was_observed(const State *observed, Scope scope)
{
	if (state_has_scope(observed, scope))
		return true;

	g_autofree char *twin = merge_twin_of(scope);

	return twin && state_has_scope(observed, (Scope){ scope.kind, twin });
}

GArray *merge_list_changes(const State *base, const Export *export)
{
	GArray *changes = g_array_new(FALSE, FALSE, sizeof(Change));

	STATE_FOR_EACH(entry, export->entries) {
		Change change = { .entry = entry, .before = state_find(base, entry) };

		if (!merge_classify(change.before, entry, false, &change.type))
			continue;

		const Entry *age = state_find(export->ages, entry);

		change.age_ms = age ? age->ms : 0;
		g_array_append_val(changes, change);
	}
	STATE_FOR_EACH(tombstone, export->tombstones) {
		Change change = { .entry = tombstone, .before = state_find(base, tombstone) };

		merge_classify(change.before, state_find(export->entries, tombstone), true, &change.type);
		if (change.type != CHANGE_DELETE)
			continue;
		change.skip =
			was_observed(export->observed, tombstone->scope) ? SKIP_NONE : SKIP_NOT_OBSERVED;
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

bool merge_decide(Change *change, const Entry *stored, bool base_is_current, gint64 now_ms, Entry *merged)
{
	if (!change->skip)
		change->skip = judge(change, stored, base_is_current, now_ms);
	if (change->skip)
		return false;
	*merged = *change->entry;
	if (change->type == CHANGE_DELETE) {
		merged->value = SPAN_NONE;
		return stored != NULL;
	}
	merged->ms = stored ? stored->ms : 0;
	if (change->type == CHANGE_SET)
		merged->ms = MAX(merged->ms, now_ms - change->age_ms);
	return true;
}

bool merge_apply(State *current, Change *change, bool base_is_current, gint64 now_ms)
{
	Entry merged;

	if (!merge_decide(change, state_find(current, change->entry), base_is_current, now_ms, &merged))
		return false;
	if (merged.value.data)
		state_put(current, &merged);
	else
		state_remove(current, &merged);
	return true;
}

const char *merge_skip_name(Skip skip)
{
	return skip_names[skip];
}

void merge_add_skipped(Buffer *out, size_t start, const Change *change)
{
	if (!change->skip)
		return;
	if (out->len == start)
		buffer_add_text(out, ",\"skipped\":[");
	else
		out->data[out->len - 1] = ',';
	buffer_add_char(out, '{');
	json_encode_text_member(out, "kind", kinds[change->entry->scope.kind].member);
	buffer_add_text(out, ",\"key\":{");
	key_write(out, change->entry);
	buffer_add_char(out, '}');
	json_encode_text_member(out, "reason", merge_skip_name(change->skip));
	buffer_add_text(out, "}]");
}
