#include "lib/owner.h"
#include "tests/unit/unit.h"

TEST(name_is_a_label_without_a_comma)
{
	ck_assert(owner_name_is_valid("zoë@example.com"));
	ck_assert(!owner_name_is_valid("a,b") && !owner_name_is_valid("a\n"));
	ck_assert(!owner_name_is_valid("") && !owner_name_is_valid(NULL));
}

TEST(defaults_fill_gaps_but_never_name_a_user)
{
	g_auto(Owner) owner = { 0 };
	g_auto(Buffer) out = { 0 };

	owner_fill(&owner, &(Owner){ { [OWNER_PROFILE] = "work" } });
	owner_fill_defaults(&owner);
	owner_write(&out, &owner);
	assert_written(&out, "'tenant_id':'default','profile':'work'");
}

TEST(only_names_that_both_know_can_conflict)
{
	Owner owner = { { "acme", "ann", "work" } };

	ck_assert_int_eq(owner_conflict(&owner, &(Owner){ { NULL, "ann" } }), OWNER_PARTS);
	ck_assert_int_eq(owner_conflict(&owner, &(Owner){ { NULL, "Ann", "home" } }), OWNER_USER);
	ck_assert_int_eq(owner_conflict(&(Owner){ { "acme", NULL, "home" } }, &owner), OWNER_PROFILE);
}

TEST(owner_is_read_from_its_members)
{
	static const Field fields[] = { OWNER_FIELDS(0), { 0 } };
	Reader reader = reader_of(JSON("{'profile':'work','user_id':'ann','tenant_id':'acme'}"));
	g_auto(Owner) owner = { 0 };
	g_auto(Buffer) out = { 0 };

	ck_assert(shape_read(&reader, fields, UNKNOWN_REFUSED, &owner, NULL));
	owner_write(&out, &owner);
	assert_written(&out, "'tenant_id':'acme','user_id':'ann','profile':'work'");
}
