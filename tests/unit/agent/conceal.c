#include "cdp-agent/guard/conceal.h"
#include "cdp-agent/guard/tokens.h"
#include "tests/unit/unit.h"

#define TOKEN "Zk3Qm8Xv1Lp0Rt7Yw5Nc"
#define ROUNDS 300

static char *concealed(const Secrets *secrets, const char *text)
{
	GString *copy = g_string_new(text);

	conceal(copy, (const Secrets *const[]){ secrets, NULL });
	return g_string_free(copy, FALSE);
}

static const struct {
	const char *secrets, *text, *shown;
} texts[] = {
	{ "secret1|secret12x", "secret12y", "[masked]2y" },
	{ "abcdefgh|efghijkl", "abcdefghijkl!", "[masked]!" },
	{ "e1", "e1 e12 the1 [ref=e1] (e1)", "[masked] e12 the1 [ref=e1] ([masked])" },
	{ "ab|ab-c", "ab-cd", "[masked]-cd" },
	{ "key😀é", "\"key\\ud83d\\uDE00\\u00e9\"", "\"[masked]\"" },
	{ "pä &密码", "p=p%E4+%26%26%2323494%3B%26%2330721%3B&q <b>pä &amp;密码&#;",
	  "p=[masked]&q <b>[masked]&#;" },
	{ "100%41 \\n", "100%2541+%5Cn 100%41 \\\\n", "[masked] [masked]" },
	{ "made-up-secret", "made-up-se… made-up-se made…", "[masked]… made-up-se made…" },
	{ "made-up-secret", "\\ud83d \\u12 % \\", "\\ud83d \\u12 % \\" },
};

TEST_EACH(secrets_go_and_the_rest_stays, texts)
{
	g_autoptr(Secrets) secrets = secrets_new();
	g_auto(GStrv) all = g_strsplit(texts[row].secrets, "|", -1);

	for (char **secret = all; *secret; secret++)
		secrets_add(secrets, span_of(*secret));

	g_autofree char *shown = concealed(secrets, texts[row].text);

	ck_assert_str_eq(shown, texts[row].shown);
}

static char *random_text(GRand *rand, int min, int max)
{
	GString *text = g_string_new(NULL);

	for (int left = g_rand_int_range(rand, min, max); left > 0; left--)
		g_string_append_unichar(
			text, (gunichar)g_rand_int_range(rand, '!', g_rand_boolean(rand) ? '~' : 0x500));
	return g_string_free(text, FALSE);
}

TEST(a_secret_goes_from_any_place_in_base64_that_is_escaped)
{
	g_autoptr(GRand) rand = unit_rand();

	for (int round = 0; round < ROUNDS; round++) {
		g_autoptr(Secrets) secrets = secrets_new();
		g_autofree char *before = random_text(rand, 0, 9), *secret = random_text(rand, 8, 40),
				*after = random_text(rand, 0, 9);
		g_autofree char *whole = g_strconcat(before, secret, after, NULL);
		g_autofree char *base64 = g_base64_encode((const guchar *)whole, strlen(whole));
		g_autofree char *escaped = g_uri_escape_string(base64, NULL, FALSE),
				*url = g_strconcat("/path/", escaped, NULL);

		secrets_add(secrets, span_of(secret));

		g_autofree char *shown = concealed(secrets, url), *plain = g_uri_unescape_string(shown, NULL);
		size_t others =
			strlen("/path/" CONCEALED "==") + ((strlen(before) + strlen(after)) * 4 + 2) / 3;

		assert_that(g_str_has_prefix(shown, "/path/") && plain && strlen(plain) <= others,
		            "%s is shown as %s", url, shown);
	}
}

static const struct {
	const char *name, *value, *shown;
} values[] = {
	{ "x", TOKEN, "[masked]" },
	{ "x", "\"" TOKEN "\"", "\"[masked]\"" },
	{ "x", "/" TOKEN "==", "[masked]" },
	{ "sessionid", "onlylettersinit", "[masked]" },
	{ "auth", "Bearer " TOKEN, "Bearer [masked]" },
	{ "x", "user=7&token=" TOKEN, "user=7&token=[masked]" },
	{ "x", "%7B%22token%22%3A%22" TOKEN "%22%7D", "[masked]" },
	{ "x", "[{\"k\":\"refreshToken\",\"v\":\"" TOKEN "\"}]",
	  "[{\"k\":\"refreshToken\",\"v\":\"[masked]\"}]" },
	{ "auth", "{\"oauth2ProviderName\":\"mail\"}", NULL },
	{ "recent", "{\"document\":\"" TOKEN "\"}", NULL },
	{ "auth_return", "https://a.test/page/1234567890", NULL },
	{ "x", "1893456000000123", NULL },
	{ "theme", "solarized-dark-high-contrast", NULL },
};

TEST_EACH(only_what_looks_like_a_credential_is_one, values)
{
	g_autoptr(Secrets) secrets = secrets_new();

	tokens_collect(secrets, span_of(values[row].name), span_of(values[row].value));

	g_autofree char *shown = concealed(secrets, values[row].value);

	ck_assert_str_eq(shown, values[row].shown ? values[row].shown : values[row].value);
	ck_assert(!values[row].shown || tokens_may_be_in(span_of(values[row].value)));
}
