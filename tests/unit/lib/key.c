#include "lib/key.h"
#include "tests/unit/unit.h"

#define PARTITION(site, cross) "'partitionKey':{'topLevelSite':'" site "','hasCrossSiteAncestor':" #cross "}"
#define SID "'name':'sid','domain':'a.test'"

static Key key_from(Kind kind, KeyForm form, const char *members)
{
	Reader reader = reader_of(unit_json(" {%s} ", members));
	g_autoptr(GError) error = NULL;
	Key key = { 0 };

	key_read(&reader, kind, form, &key, &error);
	assert_no_error(error);
	return key;
}

static const struct {
	const char *a, *b;
	bool same;
} cookies[] = {
	{ SID, "'name':'\\u0073id','domain':'A.TEST','path':'/'", true },
	{ SID, SID ",'path':''", true },
	{ SID, SID ",'path':null,'partitionKey':null,'value':'x','secure':true", true },
	{ SID, "'name':'SID','domain':'a.test'", false },
	{ SID, "'name':'sid','domain':'.a.test'", false },
	{ SID, "'name':'sid\\u0000','domain':'a.test'", false },
	{ SID ",'path':'/x'", SID ",'path':'/X'", false },
	{ SID ",'path':'/x/y'", "'name':'sid/x','domain':'a.test','path':'/y'", false },
	{ SID, SID "," PARTITION("", false), false },
	{ SID "," PARTITION("https://b.test", true), SID "," PARTITION("https://c.test", true), false },
	{ SID "," PARTITION("https://b.test", true), SID "," PARTITION("https://b.test", false), false },
};

TEST_EACH(cookie_key_is_name_domain_path_and_partition, cookies)
{
	g_auto(Key) a = key_from(KIND_COOKIES, KEY_ALONE, cookies[row].a);
	g_auto(Key) b = key_from(KIND_COOKIES, KEY_ALONE, cookies[row].b);

	ck_assert_int_eq(strcmp(a.scope, b.scope) == 0 && span_equal(a.entry.name, b.entry.name),
	                 cookies[row].same);
}

static const struct {
	Kind kind;
	const char *members;
} written[] = {
	{ KIND_COOKIES, "'name':'','domain':'.a.test','path':'/'" },
	{ KIND_COOKIES, "'name':'ÿ\\u0000\\udfff','domain':'a.test','path':'/ÿ'" },
	{ KIND_COOKIES, SID ",'path':'/'," PARTITION("https://b.test", true) },
	{ KIND_COOKIES, SID ",'path':'/'," PARTITION("", false) },
	{ KIND_LOCAL_STORAGE, "'key':'','origin':'https://a.test'" },
	{ KIND_INDEXED_DB, "'key':'ÿ\\u0000','origin':'http://a.test:81'" },
};

TEST_EACH(key_is_written_as_it_was_read, written)
{
	g_auto(Key) key = key_from(written[row].kind, KEY_ALONE, written[row].members);
	g_auto(Buffer) out = { 0 };

	key_write(&out, &key.entry);
	assert_written(&out, written[row].members);
}

TEST(form_decides_what_comes_with_the_key)
{
	const char *members = SID ", 'value':'1', 'ms':25";
	g_auto(Key) alone = key_from(KIND_COOKIES, KEY_ALONE, members);
	g_auto(Key) aged = key_from(KIND_COOKIES, KEY_AND_AGE, members);
	g_auto(Key) whole = key_from(KIND_COOKIES, KEY_OF_COOKIE, members);

	ck_assert(!alone.entry.value.data && alone.entry.ms == 0);
	ck_assert(!aged.entry.value.data && aged.entry.ms == 25);
	assert_bytes(whole.entry.value, unit_json("{%s}", members));
	ck_assert_int_eq(whole.entry.ms, 0);
}

TEST(label_and_partition_are_parts_of_the_key)
{
	g_auto(Key) plain = key_from(KIND_COOKIES, KEY_ALONE, SID);
	g_auto(Key) partitioned =
		key_from(KIND_COOKIES, KEY_ALONE, SID "," PARTITION("https://b.test", true));

	assert_text(key_label(&partitioned.entry), "sid");
	ck_assert_uint_eq(key_partition(&plain.entry).len, 0);
	ck_assert_uint_gt(key_partition(&partitioned.entry).len, 0);
}

TEST(scope_of_one_kind_is_not_reused_for_another)
{
	g_auto(Key) key = { 0 };

	ck_assert(key_set_scope(&key, KIND_COOKIES, JSON("'a.test'"), NULL));
	ck_assert(!key_set_scope(&key, KIND_LOCAL_STORAGE, JSON("'a.test'"), NULL));
}
