#include "tests/unit/states.h"

static const Scope a_test = { KIND_LOCAL_STORAGE, "https://a.test" };

static Entry item(const char *name, const char *value)
{
	return (Entry){ a_test, span_of(name), JSON(value), 0 };
}

static State *mixed_state(void)
{
	return state_from(
		JSON("{'session_storage':{'https://a.test':{'z':'5'}},"
	             "'local_storage':{'https://b.test':{'x':'4'},'https://a.test':{'y':'3','x':'2'}}}"));
}

TEST(put_replaces_and_remove_forgets)
{
	g_autoptr(State) state = state_new();
	Entry first = item("k", "'1'"), second = item("k", "'2'");

	state_put(state, &first);
	state_put(state, &second);
	ck_assert_uint_eq(state_count(state), 1);
	assert_bytes(state_find(state, &first)->value, second.value);
	state_remove(state, &first);
	state_remove(state, &first);
	ck_assert_uint_eq(state_count(state), 0);
	ck_assert_ptr_null(state_find(state, &first));
}

TEST(state_copies_values_and_a_view_borrows_them)
{
	g_autoptr(State) owner = state_new(), view = state_new_view();
	char name[] = "k", value[] = "1";
	Entry entry = { a_test, span_of(name), span_of(value), 0 };

	state_put(owner, &entry);
	state_put(view, &entry);

	g_autoptr(State) copy = state_copy(view);

	name[0] = 'x';
	value[0] = '2';
	assert_text(state_first(owner)->value, "1");
	assert_text(state_first(copy)->value, "1");
	assert_text(state_first(view)->value, "2");
	assert_text(state_first(view)->name, "k");
}

TEST(key_is_put_without_its_value)
{
	g_autoptr(State) state = state_new();
	Entry entry = item("k", "'secret'");

	state_put_key(state, &entry, 7);
	ck_assert_ptr_null(state_first(state)->value.data);
	ck_assert_int_eq(state_first(state)->ms, 7);
}

TEST(walk_goes_by_kind_scope_and_name)
{
	g_autoptr(State) state = mixed_state();
	g_auto(Buffer) all = { 0 }, one = { 0 };

	state_add_scope(state, (Scope){ KIND_LOCAL_STORAGE, "https://a0.test" });
	STATE_FOR_EACH(entry, state)
		buffer_add(&all, entry->value);
	STATE_FOR_EACH_IN(entry, state, a_test)
		buffer_add(&one, entry->value);
	assert_written(&all, "'2''3''4''5'");
	assert_written(&one, "'2''3'");
}

TEST(walk_of_a_kind_takes_all_its_scopes_and_no_other_kind)
{
	static const char *const expected[KIND_COUNT] = { "", "'2''3''4'", "'5'", "" };
	g_autoptr(State) state = mixed_state();

	state_add_scope(state, (Scope){ KIND_LOCAL_STORAGE, "https://empty.test" });
	for (Kind kind = 0; kind < KIND_COUNT; kind++) {
		g_auto(Buffer) values = { 0 };

		STATE_FOR_EACH_IN(entry, state, SCOPE_ALL(kind))
			buffer_add(&values, entry->value);
		assert_written(&values, expected[kind]);
	}
}

TEST(walk_may_replace_or_remove_its_entry)
{
	g_autoptr(State) state = state_new();
	size_t seen = 0;

	for (int i = 0; i < 200; i++)
		state_put(state, &(Entry){ a_test, unit_json("%03d", i), JSON("''"), i });
	STATE_FOR_EACH(entry, state) {
		ck_assert_int_eq(entry->ms, seen);
		if (seen++ % 4)
			state_remove(state, entry);
		else
			state_put(state, entry);
	}
	ck_assert(seen == 200 && state_count(state) == 50);
}

TEST(walk_may_remove_its_scope)
{
	g_autoptr(State) state = mixed_state();

	STATE_FOR_EACH_SCOPE(scope, state)
		if (scope->kind == KIND_LOCAL_STORAGE)
			state_remove_scope(state, *scope);
	ck_assert(state_count(state) == 1 && !state_has_scope(state, a_test));
	assert_state(state, "{'session_storage':{'https://a.test':{'z':'5'}}}");
}

TEST(emptied_scope_stays_even_in_a_copy)
{
	g_autoptr(State) state = state_new();
	Entry entry = item("k", "'1'");

	state_put(state, &entry);
	state_remove(state, &entry);

	g_autoptr(State) copy = state_copy(state);

	ck_assert(state_has_scope(state, a_test));
	ck_assert(state_has_scope(copy, a_test));
}

TEST(only_a_cookie_has_a_value_within_its_value)
{
	Entry a = item("k", "{'value':'1','expires':1}"), b = item("k", "{'value':'1','expires':2}");

	ck_assert(!entry_same_value(&a, &b));
	a.scope.kind = b.scope.kind = KIND_COOKIES;
	ck_assert(entry_same_value(&a, &b) && !entry_equal(&a, &b));
	ck_assert(!entry_same_value(&a, NULL) && !entry_same_value(NULL, NULL) && !entry_equal(NULL, NULL));
}

TEST(size_counts_a_name_once)
{
	Entry entry = item("key", "'12'");

	ck_assert_uint_eq(entry_size(&entry), 7);
	entry.scope.kind = KIND_COOKIES;
	ck_assert_uint_eq(entry_size(&entry), 4);
}
