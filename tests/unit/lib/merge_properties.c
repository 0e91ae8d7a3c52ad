/* Random commits over a few keys and values, so that every kind of conflict comes up often. */
#include "lib/merge.h"
#include "tests/unit/states.h"

#define ROUNDS 1500
#define KEYS 8
#define NOW_MS 1000

/* What a state has under one key. Value 0 is nothing; only cookies have an expiry. */
typedef struct {
	int value, expires;
} Cell;

/* One key in one commit. */
typedef struct {
	Cell base, run, current;
	int changed_ms, age_ms;
	bool tombstoned, observed;
} Plot;

typedef struct {
	Plot plots[KEYS];
	bool base_is_current;
} Story;

static Kind kind_of(int key)
{
	return key < KEYS / 2 ? KIND_COOKIES : (Kind)(key % KIND_COUNT);
}

static Cell random_cell(GRand *rand, int key)
{
	int value = g_rand_int_range(rand, 0, 4);

	return (Cell){ value, value && kind_of(key) == KIND_COOKIES ? g_rand_int_range(rand, 1, 3) : 0 };
}

static Story random_story(GRand *rand)
{
	Story story = { .base_is_current = g_rand_boolean(rand) };

	for (int key = 0; key < KEYS; key++) {
		Plot *plot = &story.plots[key];

		plot->base = random_cell(rand, key);
		plot->run = random_cell(rand, key);
		plot->current = random_cell(rand, key);
		plot->changed_ms = NOW_MS - g_rand_int_range(rand, -1, 4);
		plot->age_ms = g_rand_int_range(rand, 0, 4);
		plot->tombstoned = g_rand_boolean(rand);
		plot->observed = g_rand_int_range(rand, 0, 4);
	}
	return story;
}

/* Each key has a scope of its own. */
static Entry key_of(int key)
{
	static const char *const scopes[KEYS] = { "a.test",         ".b.test",       "c.test",
		                                  "d.test",         "e.test",        "https://a.test",
		                                  "https://a.test", "https://a.test" };

	return (Entry){ .scope = { kind_of(key), scopes[key] }, .name = span_of("k") };
}

static void put_cell(State *state, int key, Cell cell, gint64 ms)
{
	Entry entry = key_of(key);
	char json[64];

	if (!cell.value)
		return;
	g_snprintf(json, sizeof json, cell.expires ? "{\"value\":\"%d\",\"expires\":%d}" : "\"%d\"",
	           cell.value, cell.expires);
	entry.value = span_of(json);
	entry.ms = ms;
	state_put(state, &entry);
}

static State *current_of(const Story *story)
{
	State *current = state_new();

	for (int key = 0; key < KEYS; key++)
		put_cell(current, key, story->plots[key].current, story->plots[key].changed_ms);
	return current;
}

/* Commits the keys whose bits are set in `keys`. */
static void commit_keys(State *current, const Story *story, unsigned keys)
{
	g_autoptr(State) base = state_new();
	g_auto(Export) export = export_of(state_new());

	for (int key = 0; key < KEYS; key++) {
		const Plot *plot = &story->plots[key];
		Entry entry = key_of(key);

		if (!(keys & 1U << key))
			continue;
		put_cell(base, key, plot->base, 0);
		put_cell(export.entries, key, plot->run, 0);
		state_put_key(export.ages, &entry, plot->age_ms);
		if (plot->tombstoned)
			state_put_key(export.tombstones, &entry, 0);
		if (plot->observed)
			state_add_scope(export.observed, entry.scope);
	}

	g_autoptr(GArray) changes = merge_list_changes(base, &export);

	ARRAY_FOR_EACH(Change, change, changes)
		merge_apply(current, change, story->base_is_current, NOW_MS);
}

/* The state after two commits of the story's keys, one after the other. */
static State *after(const Story *story, unsigned first_keys, unsigned second_keys)
{
	State *current = current_of(story);

	commit_keys(current, story, first_keys);
	commit_keys(current, story, second_keys);
	return current;
}

static bool is_changed(const Plot *plot)
{
	return plot->run.value &&
	       (plot->run.value != plot->base.value || plot->run.expires != plot->base.expires);
}

/* The table in docs/merge.md, with no code from lib/. */
static Cell model(const Plot *plot, bool base_is_current)
{
	bool still_base = plot->current.value == plot->base.value;
	bool overtaken = plot->current.value && !still_base && plot->age_ms &&
	                 plot->changed_ms > NOW_MS - plot->age_ms;

	if (is_changed(plot) && plot->run.value == plot->base.value)
		return still_base ? plot->run : plot->current;
	if (is_changed(plot))
		return overtaken ? plot->current : plot->run;
	if (plot->tombstoned && plot->observed && (plot->base.value ? still_base : base_is_current))
		return (Cell){ 0 };
	return plot->current;
}

/* Gives each story, and its whole commit's result, to a function that builds what the result should be. */
static void check_stories(State *(*expect)(const Story *story, GRand *rand))
{
	g_autoptr(GRand) rand = unit_rand();

	for (int round = 0; round < ROUNDS; round++) {
		Story story = random_story(rand);
		g_autoptr(State) merged = after(&story, ~0U, 0), expected = expect(&story, rand);

		assert_that(states_match(merged, expected), "round %d: %s is not %s", round,
		            state_json(merged).data, state_json(expected).data);
	}
}

static State *by_the_model(const Story *story, GRand *rand)
{
	State *state = state_new();

	for (int key = 0; key < KEYS; key++)
		put_cell(state, key, model(&story->plots[key], story->base_is_current), 0);
	return state;
}

TEST(merge_agrees_with_the_model)
{
	check_stories(by_the_model);
}

static State *committed_twice(const Story *story, GRand *rand)
{
	return after(story, ~0U, ~0U);
}

TEST(merging_twice_is_merging_once)
{
	check_stories(committed_twice);
}

static State *committed_in_two_parts(const Story *story, GRand *rand)
{
	unsigned some = g_rand_int(rand);

	return after(story, some, ~some);
}

TEST(changes_to_different_keys_commute)
{
	check_stories(committed_in_two_parts);
}

static State *with_only_the_changes_sent(const Story *story, GRand *rand)
{
	unsigned touched = 0;

	for (int key = 0; key < KEYS; key++)
		if (is_changed(&story->plots[key]) || story->plots[key].tombstoned)
			touched |= 1U << key;
	return after(story, touched, 0);
}

TEST(sending_only_the_changes_is_sending_everything)
{
	check_stories(with_only_the_changes_sent);
}

TEST(nothing_is_deleted_without_an_observed_tombstone)
{
	g_autoptr(GRand) rand = unit_rand();

	for (int round = 0; round < ROUNDS; round++) {
		Story story = random_story(rand);
		g_autoptr(State) merged = after(&story, ~0U, 0);

		for (int key = 0; key < KEYS; key++) {
			const Plot *plot = &story.plots[key];
			Entry entry = key_of(key);

			if (plot->current.value && !(plot->tombstoned && plot->observed))
				assert_that(state_find(merged, &entry), "round %d lost key %d", round, key);
		}
	}
}

TEST(latest_change_wins_in_whatever_order_runs_commit)
{
	g_autoptr(GRand) rand = unit_rand();

	for (int round = 0; round < ROUNDS; round++) {
		Story story = { .plots[0] = { .base = { 100, 1 }, .current = { 100, 1 } } };
		g_autoptr(State) current = current_of(&story), expected = state_new();
		int youngest = G_MAXINT;

		for (int run = 0; run < 5; run++) {
			int age_ms = g_rand_int_range(rand, 1, 100);

			story.plots[0].run = (Cell){ age_ms, 1 };
			story.plots[0].age_ms = age_ms;
			commit_keys(current, &story, 1);
			youngest = MIN(youngest, age_ms);
		}
		put_cell(expected, 0, (Cell){ youngest, 1 }, 0);
		assert_that(states_match(current, expected), "round %d: %s", round, state_json(current).data);
	}
}
