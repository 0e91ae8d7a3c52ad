/* Random commits over a few keys, which repeat and conflict often, with their members in any order. */
#include "tests/unit/fcgi/rows.h"
#include "tests/unit/states.h"

#define ROUNDS 2000
#define NOW_MS 1000

/* More than delta.c keeps in case they matter. */
#define MANY 70000

#define PICK(rand, choices) (choices)[g_rand_int_range(rand, 0, G_N_ELEMENTS(choices))]

static const char *const domains[] = { "a.test", ".a.test", "A.test", "x.a.test", "b.test" };
static const char *const origins[] = { "https://a.test", "https://a.test:443", "http://a.test:81",
	                               "https://b.test" };
static const char *const names[] = { "", "k", "\\u006b", "k\\u0000", "long-name-1", "long-name-2", "\\n" };
static const char *const values[] = { "1", "\\u0031", "2" };

typedef void (*WriteFunc)(Buffer *out, GRand *rand);

static void write_list(Buffer *out, GRand *rand, const char *member, const char *brackets, WriteFunc write)
{
	json_encode_name(out, member);
	buffer_add_char(out, brackets[0]);
	for (int left = g_rand_int_range(rand, 0, 12); left; left--) {
		buffer_add_comma(out);
		write(out, rand);
	}
	buffer_add_char(out, brackets[1]);
}

/* These two also serve as tombstones and ages. */
static void write_cookie(Buffer *out, GRand *rand)
{
	buffer_printf(out, "{\"name\":\"%s\",\"domain\":\"%s\",\"value\":\"%s\",\"ms\":%d}",
	              PICK(rand, names), PICK(rand, domains), PICK(rand, values),
	              g_rand_int_range(rand, 0, 3));
}

static void write_storage_key(Buffer *out, GRand *rand)
{
	buffer_printf(out, "{\"key\":\"%s\",\"origin\":\"%s\",\"ms\":%d}", PICK(rand, names),
	              PICK(rand, origins), g_rand_int_range(rand, 0, 3));
}

static void write_item(Buffer *out, GRand *rand)
{
	buffer_printf(out, "\"%s\":\"%s\"", PICK(rand, names), PICK(rand, values));
}

static void write_origin(Buffer *out, GRand *rand)
{
	buffer_printf(out, "\"%s\":{", PICK(rand, origins));
	write_item(out, rand);
	buffer_add_char(out, ',');
	write_item(out, rand);
	buffer_add_char(out, '}');
}

static void write_state(Buffer *out, GRand *rand)
{
	buffer_add_char(out, '{');
	for (int left = g_rand_int_range(rand, 0, 10); left; left--) {
		int choice = g_rand_int_range(rand, 0, 6);

		if (choice == 0) {
			write_list(out, rand, "cookies", "[]", write_cookie);
		} else if (choice <= 2) {
			write_list(out, rand, choice == 1 ? "local_storage" : "indexed_db", "{}",
			           write_origin);
		} else if (choice <= 4) {
			json_encode_name(out, choice == 3 ? "tombstones" : "ages");
			buffer_add_char(out, '{');
			write_list(out, rand, "cookies", "[]", write_cookie);
			write_list(out, rand, "local_storage", "[]", write_storage_key);
			buffer_add_char(out, '}');
		} else {
			json_encode_name(out, "observed_scopes");
			buffer_printf(out, "{\"cookie_domains\":[\"%s\"],\"local_storage_origins\":[\"%s\"]}",
			              PICK(rand, domains), PICK(rand, origins));
		}
	}
	buffer_add_char(out, '}');
}

static State *random_current(GRand *rand)
{
	g_auto(Buffer) json = { 0 };
	g_autoptr(State) entries = NULL;
	State *current = state_new();

	write_state(&json, rand);
	entries = state_from(buffer_span(&json));
	STATE_FOR_EACH(entry, entries)
		state_put(current, &(Entry){ entry->scope, entry->name, entry->value,
		                             NOW_MS - g_rand_int_range(rand, 0, 3) });
	return current;
}

/* `start` is members for the commit to begin with. */
static void check_random_commit(GRand *rand, const char *start)
{
	g_autoptr(State) current = random_current(rand);
	g_auto(Buffer) body = { 0 };
	bool base_first = g_rand_boolean(rand);

	buffer_printf(&body, "{%s\"base_version\":1", start);
	json_encode_name(&body, base_first ? "base_state" : "new_state");
	write_state(&body, rand);
	json_encode_name(&body, base_first ? "new_state" : "base_state");
	write_state(&body, rand);
	buffer_add_char(&body, '}');
	assert_merges_agree(buffer_span(&body), current, g_rand_int_range(rand, 1, 3), NOW_MS);
}

TEST(rewriting_rows_gives_what_merging_states_does)
{
	g_autoptr(GRand) rand = unit_rand();

	for (int round = 0; round < ROUNDS; round++)
		check_random_commit(rand, "");
}

TEST_TIMES(so_it_does_behind_a_base_that_is_too_large_to_keep, 12)
{
	g_autoptr(GRand) seeds = unit_rand(), rand = g_rand_new_with_seed(g_rand_int(seeds) + (guint32)row);
	g_auto(Buffer) start = { 0 };

	buffer_add_text(&start, "\"base_state\":{\"session_storage\":{\"https://c.test\":{");
	for (int i = 0; i < MANY; i++)
		buffer_printf(&start, "%s\"%d\":\"\"", i ? "," : "", i);
	buffer_add_text(&start, "}}},");
	check_random_commit(rand, start.data);
}
