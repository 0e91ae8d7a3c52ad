#include "fcgi/profile.h"
#include "tests/unit/fcgi/keys.h"
#include "tests/unit/fcgi/rows.h"
#include "tests/unit/states.h"

#define ITEM(host) "'https://" host "':{'k':'secret'}"
#define ITEMS(list) "{'local_storage':{" list "}}"
#define A_ITEMS ITEM("a.test") "," ITEM("x.a.test")
#define ALL_ITEMS ITEMS(A_ITEMS "," ITEM("b.test") "," ITEM("c.example"))

static const Owner ann = { { "acme", "ann", "work" } };

/* A profile as a worker has it, with the keys that it borrows. */
typedef struct {
	Keyring *keyring;
	SealKey *key;
	Profile *profile;
} Held;

static void held_clear(Held *held)
{
	profile_free(held->profile);
	seal_key_free(held->key);
	g_ptr_array_unref(held->keyring);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Held, held_clear)

static Held hold(const Owner *owner, const char *master_keys)
{
	SealKey *key = seal_key_new();

	return (Held){ keyring_named(master_keys), key, profile_new(owner, key) };
}

static void put_entries(Profile *profile, const char *json)
{
	g_autoptr(State) entries = state_from(JSON(json));

	STATE_FOR_EACH(entry, entries)
		state_put(entries, &(Entry){ entry->scope, entry->name, entry->value, 7 });
	fill_rows(profile, entries);
}

/* Ann's profile with ALL_ITEMS, sealed under the master key "a". */
static Held stored(void)
{
	Held held = hold(&ann, "a");

	seal_key_set(held.key, NULL);
	put_entries(held.profile, ALL_ITEMS);
	history_add_commit(&held.profile->history, &(Commit){ .writer = "w", .sequence = 3 });
	profile_seal(held.profile, held.keyring);
	return held;
}

static GError *open_head(Held *held, const Held *from)
{
	GError *error = NULL;

	held->profile->history.version = from->profile->history.version;
	held->profile->history.cleared_at_version = from->profile->history.cleared_at_version;
	profile_open_head(held->profile, held->keyring, NULL, buffer_span(&from->profile->sealed), &error);
	return error;
}

/* Loads what saving `from` would leave in the database. */
static Held loaded(const Held *from)
{
	Held held = hold(&ann, "a");

	ck_assert_ptr_null(open_head(&held, from));
	TREE_FOR_EACH(node, from->profile->rows) {
		const Row *row = g_tree_node_value(node);
		Span sealed = row->changed ? buffer_span(&row->resealed) : row->sealed;

		if (sealed.len)
			ck_assert(profile_add_row(held.profile, (Span){ row->id, SITE_ID_BYTES }, sealed,
			                          NULL));
	}
	return held;
}

static Row *row_of(const Held *held, const char *scope)
{
	return profile_row_for(held->profile, (Scope){ KIND_LOCAL_STORAGE, scope });
}

static Sites *site(const char *name)
{
	Sites *sites = sites_new();

	ck_assert(sites_add(sites, span_of(name), 1));
	return sites;
}

static void assert_holds(const Held *held, Sites *sites, const char *expected)
{
	g_auto(Buffer) out = { 0 };

	ck_assert(profile_check_rows(held->profile, NULL));
	ck_assert(profile_write_state(held->profile, sites, &out, NULL));

	g_autoptr(State) state = state_from(buffer_span(&out));

	assert_state(state, expected);
}

TEST(entries_size_and_history_come_back)
{
	g_auto(Held) saved = stored(), read = loaded(&saved);

	assert_holds(&read, NULL, ALL_ITEMS);
	ck_assert_int_eq(read.profile->size, row_of(&read, "a.test")->sealed.len +
	                                             row_of(&read, "b.test")->sealed.len +
	                                             row_of(&read, "c.example")->sealed.len);
	ck_assert(history_has_applied(&read.profile->history, &(Commit){ .writer = "w", .sequence = 3 }));
}

TEST(hosts_share_a_row_by_their_last_two_labels_under_a_private_id)
{
	g_auto(Held) one = stored(), other = stored();

	ck_assert_ptr_eq(row_of(&one, ".a.test"), row_of(&one, "https://x.y.a.test:8443"));
	ck_assert_int_eq(g_tree_nnodes(one.profile->rows), 3);
	ck_assert_mem_ne(row_of(&one, "a.test")->id, row_of(&other, "a.test")->id, SITE_ID_BYTES);
}

TEST(change_reseals_only_its_row_and_makes_a_new_revision)
{
	g_auto(Held) saved = stored(), changed = loaded(&saved);

	put_entries(changed.profile, ITEMS(ITEM("y.a.test")));
	profile_seal(changed.profile, changed.keyring);
	ck_assert(row_of(&changed, "a.test")->resealed.len && !row_of(&changed, "b.test")->resealed.len);
	ck_assert(!row_of(&changed, "b.test")->opened);
	ck_assert_str_ne(changed.profile->revision, saved.profile->revision);

	g_auto(Held) read = loaded(&changed);

	assert_holds(&read, NULL,
	             ITEMS(A_ITEMS "," ITEM("y.a.test") "," ITEM("b.test") "," ITEM("c.example")));
}

TEST(cookie_leaves_the_row_of_its_sites_storage_alone)
{
	g_auto(Held) saved = stored(), changed = loaded(&saved);

	put_entries(changed.profile, "{'cookies':[{'name':'n','value':'v','domain':'a.test'}]}");
	ck_assert(!row_of(&changed, "a.test")->opened);
	ck_assert_int_eq(g_tree_nnodes(changed.profile->rows), 4);
}

TEST(row_of_an_unknown_kind_is_refused_rather_than_left_out)
{
	g_auto(Held) held = hold(&ann, "a");
	g_autoptr(GError) error = NULL;
	char id[SITE_ID_BYTES] = { [SITE_ID_BYTES - 1] = KIND_COUNT };

	ck_assert(!profile_add_row(held.profile, (Span){ id, sizeof id }, BYTES("sealed"), &error));
	assert_problem(error, PROBLEM_UNREADABLE_STATE, "unknown kind");
}

static bool any_entry(void *data, const Entry *entry)
{
	return true;
}

TEST(emptied_row_is_deleted)
{
	g_auto(Held) saved = stored(), changed = loaded(&saved);
	Row *emptied = row_of(&changed, "b.test");
	gint64 size = (gint64)emptied->sealed.len;

	ck_assert(profile_filter_row(changed.profile, emptied, any_entry, NULL, NULL));
	profile_seal(changed.profile, changed.keyring);
	ck_assert_uint_eq(emptied->resealed.len, 0);
	ck_assert_int_eq(changed.profile->size, saved.profile->size - size);

	g_auto(Held) read = loaded(&changed);

	assert_holds(&read, NULL, ITEMS(A_ITEMS "," ITEM("c.example")));
}

static const Owner strangers[] = {
	{ { "other", "ann", "work" } },
	{ { "acme", "bob", "work" } },
	{ { "acme", "ann", "home" } },
	{ { "acmea", "nn", "work" } },
};

TEST_EACH(head_does_not_open_for_another_owner, strangers)
{
	g_auto(Held) saved = stored(), stranger = hold(&strangers[row], "a");
	g_autoptr(GError) error = open_head(&stranger, &saved);

	assert_problem(error, PROBLEM_UNREADABLE_STATE, "altered or moved");
}

TEST(head_opens_while_its_master_key_is_in_the_file)
{
	g_auto(Held) saved = stored(), rotating = hold(&ann, "ba"), rotated = hold(&ann, "b");
	g_autoptr(GError) error = open_head(&rotated, &saved);

	ck_assert_ptr_null(open_head(&rotating, &saved));
	assert_problem(error, PROBLEM_UNREADABLE_STATE, "master key is not in the key file");
}

TEST(row_moved_from_another_site_is_not_read_as_empty)
{
	g_auto(Held) saved = stored(), read = loaded(&saved);
	g_autoptr(GError) error = NULL;
	g_auto(Buffer) out = { 0 };

	row_of(&read, "a.test")->sealed = row_of(&read, "b.test")->sealed;
	ck_assert(!profile_open_row(read.profile, row_of(&read, "a.test"), &error));
	assert_problem(error, PROBLEM_UNREADABLE_STATE, "altered or moved");
	ck_assert(!profile_write_state(read.profile, NULL, &out, NULL));
}

TEST(missing_row_is_noticed)
{
	g_auto(Held) saved = stored(), read = loaded(&saved);
	g_autoptr(GError) error = NULL;

	row_of(&read, "a.test")->sealed = SPAN_NONE;
	ck_assert(!profile_check_rows(read.profile, &error));
	assert_problem(error, PROBLEM_UNREADABLE_STATE, "missing");
}

TEST(row_from_the_past_is_noticed)
{
	g_auto(Held) saved = stored(), changed = loaded(&saved);

	put_entries(changed.profile, ITEMS(ITEM("y.a.test")));
	profile_seal(changed.profile, changed.keyring);

	g_auto(Held) read = loaded(&changed);

	row_of(&read, "a.test")->sealed = row_of(&changed, "a.test")->sealed;
	ck_assert(!profile_check_rows(read.profile, NULL));
}

/* A site, its entries, and the others. */
static const char *const splits[][3] = {
	{ "a.test", ITEMS(A_ITEMS), ITEMS(ITEM("b.test") "," ITEM("c.example")) },
	{ "x.a.test", ITEMS(ITEM("x.a.test")),
	  ITEMS(ITEM("a.test") "," ITEM("b.test") "," ITEM("c.example")) },
	{ "test", ITEMS(A_ITEMS "," ITEM("b.test")), ITEMS(ITEM("c.example")) },
	{ "unknown.test", "{}", ALL_ITEMS },
};

TEST_EACH(site_is_read_alone, splits)
{
	g_auto(Held) saved = stored(), read = loaded(&saved);
	g_autoptr(Sites) sites = site(splits[row][0]);

	assert_holds(&read, sites, splits[row][1]);
}

TEST_EACH(dropping_a_site_moves_the_rest_to_a_new_key, splits)
{
	g_auto(Held) saved = stored(), dropped = loaded(&saved);
	g_autoptr(Sites) sites = site(splits[row][0]);

	ck_assert(profile_drop(dropped.profile, sites, NULL) && dropped.profile->replaces_rows);
	profile_seal(dropped.profile, dropped.keyring);

	g_auto(Held) read = loaded(&dropped);

	assert_holds(&read, NULL, splits[row][2]);
	ck_assert_mem_ne(read.key->root, saved.key->root, SEAL_ROOT_BYTES);

	g_autoptr(State) kept =
		row_unpack(buffer_span(&row_of(&read, "c.example")->plain), KIND_LOCAL_STORAGE);

	ck_assert_int_eq(state_first(kept)->ms, 7);
}

static const char *const cures[] = { "a.test", NULL };

TEST_EACH(damaged_row_can_be_dropped, cures)
{
	g_auto(Held) saved = stored(), damaged = loaded(&saved);
	g_autoptr(Sites) sites = cures[row] ? site(cures[row]) : NULL;

	row_of(&damaged, "a.test")->sealed.len--;
	ck_assert(profile_drop(damaged.profile, sites, NULL));
	profile_seal(damaged.profile, damaged.keyring);

	g_auto(Held) read = loaded(&damaged);

	assert_holds(&read, NULL, sites ? splits[0][2] : "{}");
}

static const char *const bystanders[] = { "b.test", "x.b.test", "never-stored.test" };

TEST_EACH(dropping_one_site_does_not_hide_the_loss_of_another, bystanders)
{
	g_auto(Held) saved = stored(), damaged = loaded(&saved);
	g_autoptr(Sites) sites = site(bystanders[row]);
	g_autoptr(GError) error = NULL;

	row_of(&damaged, "a.test")->sealed = SPAN_NONE;
	ck_assert(!profile_drop(damaged.profile, sites, &error));
	assert_problem(error, PROBLEM_UNREADABLE_STATE, "missing");
}
