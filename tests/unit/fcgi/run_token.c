#include "fcgi/run_token.h"
#include "tests/unit/fcgi/keys.h"
#include "tests/unit/unit.h"

#define EXPIRES_AT 2000

static const Claims plain_claims = { .owner = { { "acme", "zoë \"z\"", "work" } }, .expires_at = EXPIRES_AT };

static Buffer signed_with(const char *keys, const Claims *claims)
{
	g_autoptr(Keyring) keyring = keyring_named(keys);
	Buffer token = { 0 };

	run_token_sign(keyring, claims, &token);
	return token;
}

static GError *verify(const char *keys, const char *token, gint64 now_s, Claims *claims)
{
	g_autoptr(Keyring) keyring = keyring_named(keys);
	GError *error = NULL;

	run_token_verify(keyring, token, now_s, claims, &error);
	return error;
}

static void assert_forged(const char *token)
{
	g_auto(Claims) claims = { 0 };
	g_autoptr(GError) error = verify("a", token, 0, &claims);

	assert_problem(error, PROBLEM_UNAUTHORIZED, "not one that this service made");
	ck_assert_ptr_null(claims.owner.names[OWNER_USER]);
}

TEST(token_names_its_owner_and_by_default_limits_nothing_else)
{
	g_auto(Buffer) token = signed_with("a", &plain_claims);
	g_auto(Claims) claims = { 0 };

	ck_assert_ptr_null(verify("a", token.data, 0, &claims));
	for (OwnerPart part = 0; part < OWNER_PARTS; part++)
		ck_assert_pstr_eq(claims.owner.names[part], plain_claims.owner.names[part]);
	ck_assert(!claims.read_only && !claims.sites && !claims.run_id);
}

TEST(token_carries_its_limits)
{
	g_autoptr(Sites) sites = sites_new();

	sites_add(sites, span_of("a.test"), 1);

	g_auto(Buffer) token =
		signed_with("a", &(Claims){ plain_claims.owner, EXPIRES_AT, "run 1", true, sites });
	g_auto(Claims) claims = { 0 };

	ck_assert_ptr_null(verify("a", token.data, 0, &claims));
	ck_assert_pstr_eq(claims.run_id, "run 1");
	ck_assert(claims.read_only && sites_cover(claims.sites, "a.test") &&
	          !sites_cover(claims.sites, "b.test"));
}

TEST(token_ends_at_its_expiry)
{
	g_auto(Buffer) token = signed_with("a", &plain_claims);
	g_auto(Claims) in_time = { 0 }, late = { 0 };
	g_autoptr(GError) error = verify("a", token.data, EXPIRES_AT, &late);

	ck_assert_ptr_null(verify("a", token.data, EXPIRES_AT - 1, &in_time));
	assert_problem(error, PROBLEM_UNAUTHORIZED, "expired");
}

TEST(token_lasts_as_long_as_its_key_is_in_the_file)
{
	g_auto(Buffer) token = signed_with("ba", &plain_claims);
	g_auto(Claims) claims = { 0 };

	ck_assert_ptr_null(verify("cb", token.data, 0, &claims));
	assert_forged(token.data);
}

TEST(token_changed_or_cut_anywhere_is_refused)
{
	g_auto(Buffer) token = signed_with("a", &plain_claims);

	for (size_t i = 0; i < token.len; i++) {
		g_autofree char *changed = g_strdup(token.data), *cut = g_strndup(token.data, i);

		changed[i] = changed[i] == 'A' ? 'B' : 'A';
		assert_forged(changed);
		assert_forged(cut);
	}
	buffer_add_char(&token, 'A');
	assert_forged(token.data);
}
