#include "lib/merge.h"
#include "tests/unit/states.h"

#define NOW_MS 1000000

/* Members of a state. */
#define SID_KEY "'name':'sid','domain':'a.test'"
#define SID_WITH(value, more) "'cookies':[{" SID_KEY ",'value':'" #value "'," more "}]"
#define SID_UNTIL(value, expires) SID_WITH(value, "'expires':" #expires)
#define SID(value) SID_UNTIL(value, 100)
#define AGE(ms) ",'ages':{'cookies':[{" SID_KEY ",'ms':" #ms "}]}"
#define TOMBSTONE_SEEING(domains)                                                                            \
	"'tombstones':{'cookies':[{" SID_KEY "}]},'observed_scopes':{'cookie_domains':[" domains "]}"
#define TOMBSTONE TOMBSTONE_SEEING("'a.test'")
#define ITEM(kind, value) "'" kind "':{'https://a.test':{'k':" value "}}"
#define ITEM_TOMBSTONE(kind, observed_kind, origin)                                                          \
	"'tombstones':{'" kind "':[{'origin':'https://a.test','key':'k'}]},"                                 \
	"'observed_scopes':{'" observed_kind "_origins':['" origin "']}"

/* One commit. Each state is a list of members, and is empty if left out. */
typedef struct {
	const char *base, *run, *current, *result;
	const char *skipped;
	bool base_is_current;
	gint64 changed_ms; /* when current's entries last changed */
} Merge;

static Span object_of(const char *members)
{
	return unit_json("{%s}", members ? members : "");
}

/* Returns the reasons for what was skipped. */
static const char *commit_to(State *current, const char *base_members, const char *run, bool base_is_current,
                             gint64 now_ms)
{
	g_autoptr(State) base = state_from(object_of(base_members));
	g_auto(Export) export = export_from(object_of(run));
	g_autoptr(GArray) changes = merge_list_changes(base, &export);
	g_auto(Buffer) reasons = { 0 };

	ARRAY_FOR_EACH(Change, change, changes) {
		merge_apply(current, change, base_is_current, now_ms);
		buffer_add_text(&reasons, merge_skip_name(change->skip));
	}
	return g_intern_string(buffer_span(&reasons).data);
}

static void check_merge(Merge merge)
{
	g_autoptr(State) current = state_from(object_of(merge.current));

	STATE_FOR_EACH(entry, current)
		state_put(current, &(Entry){ entry->scope, entry->name, entry->value, merge.changed_ms });

	const char *skipped = commit_to(current, merge.base, merge.run, merge.base_is_current, NOW_MS);

	assert_state(current, object_of(merge.result).data);
	ck_assert_str_eq(skipped, merge.skipped ? merge.skipped : "");
}

#define assert_merge(...) check_merge((Merge){ __VA_ARGS__ })

TEST(untouched_entry_keeps_newer_value)
{
	assert_merge(.base = SID(1), .run = SID(1), .current = SID(2), .result = SID(2));
}

TEST(idle_run_does_not_undo_a_logout)
{
	assert_merge(.base = SID(1), .run = SID(1), .current = "", .result = "");
}

TEST(respelled_entry_is_untouched)
{
	assert_merge(.base = SID(1), .run = SID_UNTIL(1, 1.0e2), .current = SID(2), .result = SID(2));
}

TEST(absence_never_deletes)
{
	assert_merge(.base = SID(1), .run = "'observed_scopes':{'cookie_domains':['a.test']}",
	             .current = SID(1), .result = SID(1), .base_is_current = true);
}

TEST(added_entry_is_stored_even_if_expired)
{
	assert_merge(.run = SID_UNTIL(1, 1), .result = SID_UNTIL(1, 1));
}

TEST(change_without_an_age_wins_whatever_the_clock_says)
{
	assert_merge(.base = SID(1), .run = SID(3), .current = SID(2), .changed_ms = NOW_MS + 5000,
	             .result = SID(3));
}

TEST(older_change_keeps_newer_value)
{
	assert_merge(.base = SID(1), .run = SID(3) AGE(600000), .current = SID(2),
	             .changed_ms = NOW_MS - 599999, .result = SID(2), .skipped = "newer_value");
	assert_merge(.run = SID(3) AGE(9007199254740991), .current = SID(2), .changed_ms = 1,
	             .result = SID(2), .skipped = "newer_value");
}

TEST(aged_change_beats_one_that_is_no_later)
{
	assert_merge(.base = SID(1), .run = SID(3) AGE(500), .current = SID(2), .changed_ms = NOW_MS - 500,
	             .result = SID(3));
}

TEST(age_does_not_matter_while_current_has_the_base_value)
{
	assert_merge(.base = SID(1), .run = SID(3) AGE(500), .current = SID_UNTIL(1, 200),
	             .changed_ms = NOW_MS, .result = SID(3));
}

TEST(older_change_to_what_is_stored_is_no_conflict)
{
	assert_merge(.base = SID(1), .run = SID(2) AGE(500), .current = SID(2), .changed_ms = NOW_MS,
	             .result = SID(2));
}

TEST(late_rotation_outlives_the_tombstone_of_the_run_it_threw_out)
{
	assert_merge(.base = SID(1), .run = SID(2) AGE(500), .current = "", .result = SID(2));
}

TEST(store_keeps_when_the_value_changed_not_when_it_was_committed)
{
	g_autoptr(State) current = state_new();

	commit_to(current, "", SID(1) AGE(500), true, NOW_MS);
	ck_assert_int_eq(state_first(current)->ms, NOW_MS - 500);
	commit_to(current, SID(1), SID_UNTIL(1, 200), true, NOW_MS + 1000);
	ck_assert_int_eq(state_first(current)->ms, NOW_MS - 500);
	commit_to(current, SID(1), SID(2) AGE(9000), true, NOW_MS + 2000);
	ck_assert_int_eq(state_first(current)->ms, NOW_MS - 500);
	commit_to(current, SID(2), SID(3), true, NOW_MS + 3000);
	ck_assert_int_eq(state_first(current)->ms, NOW_MS + 3000);
}

TEST(new_expiry_is_applied_to_the_base_value)
{
	assert_merge(.base = SID(1), .run = SID_UNTIL(1, 300), .current = SID_UNTIL(1, 200),
	             .result = SID_UNTIL(1, 300));
}

TEST(new_expiry_keeps_newer_value)
{
	assert_merge(.base = SID(1), .run = SID_UNTIL(1, 200), .current = SID(2), .result = SID(2),
	             .skipped = "newer_value");
}

TEST(new_expiry_does_not_undo_a_deletion)
{
	assert_merge(.base = SID(1), .run = SID_UNTIL(1, 200), .current = "", .result = "",
	             .skipped = "deleted");
}

TEST(other_attributes_count_as_an_expiry_does)
{
	assert_merge(.base = SID(1), .run = SID_WITH(1, "'secure':true"), .current = SID(2), .result = SID(2),
	             .skipped = "newer_value");
}

TEST(tombstone_deletes_the_base_value_whatever_its_expiry)
{
	assert_merge(.base = SID(1), .run = TOMBSTONE, .current = SID_UNTIL(1, 200), .result = "");
}

TEST(stale_tombstone_keeps_newer_value)
{
	assert_merge(.base = SID(1), .run = TOMBSTONE, .current = SID(2), .result = SID(2),
	             .skipped = "newer_value");
}

TEST(tombstone_for_what_is_gone_is_no_conflict)
{
	assert_merge(.base = SID(1), .run = TOMBSTONE, .current = "", .result = "");
}

TEST(tombstone_without_a_base_entry_needs_the_current_version)
{
	assert_merge(.run = TOMBSTONE, .current = SID(1), .base_is_current = true, .result = "");
	assert_merge(.run = TOMBSTONE, .current = SID(1), .result = SID(1), .skipped = "not_in_base");
}

static const char *const unobserved[] = { TOMBSTONE_SEEING(""), TOMBSTONE_SEEING("'.test'"),
	                                  TOMBSTONE_SEEING("'x.a.test'") };

TEST_EACH(tombstone_outside_the_observed_scopes_does_nothing, unobserved)
{
	assert_merge(.base = SID(1), .run = unobserved[row], .current = SID(1), .base_is_current = true,
	             .result = SID(1), .skipped = "not_observed");
}

TEST(cookie_scope_is_a_host_with_or_without_the_dot)
{
	const char *dotted = "'cookies':[{'name':'sid','domain':'.a.test','value':'1'}]";

	assert_merge(.base = SID(1), .run = TOMBSTONE_SEEING("'.A.test'"), .current = SID(1), .result = "");
	assert_merge(.base = dotted, .current = dotted, .result = "",
	             .run = "'tombstones':{'cookies':[{'name':'sid','domain':'.a.test'}]},"
	                    "'observed_scopes':{'cookie_domains':['a.test']}");
}

TEST(change_beats_its_own_tombstone)
{
	assert_merge(.base = SID(1), .run = SID(2) "," TOMBSTONE, .current = SID(1), .result = SID(2));
	assert_merge(.run = SID(2) "," TOMBSTONE, .base_is_current = true, .result = SID(2));
}

TEST(untouched_entry_does_not_beat_its_tombstone)
{
	assert_merge(.base = SID(1), .run = SID(1) "," TOMBSTONE, .current = SID(1), .result = "");
}

TEST(storage_scope_is_one_origin_of_one_kind)
{
	const char *item = ITEM("local_storage", "'1'");

	assert_merge(.base = item,
	             .run = ITEM_TOMBSTONE("local_storage", "local_storage", "HTTPS://a.test:443/"),
	             .current = item, .result = "");
	assert_merge(.base = item, .run = ITEM_TOMBSTONE("local_storage", "local_storage", "http://a.test"),
	             .current = item, .result = item, .skipped = "not_observed");
	assert_merge(.base = item,
	             .run = ITEM_TOMBSTONE("local_storage", "session_storage", "https://a.test"),
	             .current = item, .result = item, .skipped = "not_observed");
}

TEST(database_is_one_value)
{
	assert_merge(.base = ITEM("indexed_db", "{'value':1,'n':1}"),
	             .run = ITEM("indexed_db", "{'value':1,'n':2}"),
	             .current = ITEM("indexed_db", "{'value':2}"),
	             .result = ITEM("indexed_db", "{'value':1,'n':2}"));
}

TEST(skipped_changes_are_reported_by_key_and_change_nothing)
{
	g_autoptr(State) base = state_new(), current = state_new();
	g_auto(Export) export = export_from(object_of(SID(secret) "," ITEM("local_storage", "'secret'")));
	g_autoptr(GArray) changes = merge_list_changes(base, &export);
	g_auto(Buffer) out = { 0 };

	ARRAY_FOR_EACH(const Change, change, changes)
		merge_add_skipped(&out, 0, change);
	assert_written(&out, "");
	ARRAY_FOR_EACH(Change, change, changes) {
		change->skip = SKIP_SITE_NOT_ALLOWED;
		ck_assert(!merge_apply(current, change, true, NOW_MS));
		merge_add_skipped(&out, 0, change);
	}
	ck_assert_uint_eq(state_count(current), 0);
	assert_written(&out, ",'skipped':[{'kind':'cookies','key':{" SID_KEY
	                     ",'path':'/'},'reason':'site_not_allowed'},"
	                     "{'kind':'local_storage','key':{'key':'k','origin':'https://"
	                     "a.test'},'reason':'site_not_allowed'}]");
}
