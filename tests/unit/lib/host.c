#include "lib/host.h"
#include "tests/unit/unit.h"

/* In these tables, text with nothing beside it is refused. */
static const char *const domains[][2] = {
	{ "Example.COM", "example.com" },
	{ ".Example.com", ".example.com" },
	{ "example.com.", "example.com." },
	{ ".BÜCHER.test", ".xn--bcher-kva.test" },
	{ "_a$b.test", "_a$b.test" },
	{ "127.0.0.1", "127.0.0.1" },
	{ "[::A]", "[::a]" },
	{ "" },
	{ "." },
	{ "a b.test" },
	{ "a.test\r\n" },
	{ "a.test/x" },
	{ "a@b.test" },
	{ "\xff.test" },
	{ "a.test:80" },
	{ "a.test:.b.test" },
	{ "a]b.test" },
	{ "[a.test]" },
	{ "[::1]:80" },
	{ "[1.2.3.4]" },
};

TEST_EACH(domain_has_one_form, domains)
{
	g_autofree char *domain = host_canonical_domain(span_of(domains[row][0]));

	ck_assert_pstr_eq(domain, domains[row][1]);
}

TEST(host_is_at_most_255_bytes_and_holds_no_nul)
{
	g_autofree char *name = g_strnfill(256, 'a'), *longest = host_canonical_domain(span_of(name + 1));

	ck_assert_pstr_eq(longest, name + 1);
	ck_assert_ptr_null(host_canonical_domain(span_of(name)));
	ck_assert_ptr_null(host_canonical_domain(BYTES("a.test\0.b.test")));
	ck_assert_ptr_null(host_canonical_origin(BYTES("https://a.test\0.b.test")));
}

static const char *const origins[][2] = {
	{ "HTTPS://Example.com:443/", "https://example.com" },
	{ "http://example.com:80", "http://example.com" },
	{ "http://example.com:443", "http://example.com:443" },
	{ "https://bücher.test:08443", "https://xn--bcher-kva.test:8443" },
	{ "http://[::1]:3000/", "http://[::1]:3000" },
	{ "" },
	{ "null" },
	{ "example.com" },
	{ "https://" },
	{ "ftp://a.test" },
	{ "https://.a.test" },
	{ "https://a.test/x" },
	{ "https://a.test?" },
	{ "https://a.test#" },
	{ "https://me@a.test" },
	{ "https://a.test:65536" },
	{ "http://a%3Ab.test" },
	{ "http://%5Ba.test" },
	{ "http://a：b.test" },
};

TEST_EACH(origin_has_one_form, origins)
{
	g_autofree char *origin = host_canonical_origin(span_of(origins[row][0]));

	ck_assert_pstr_eq(origin, origins[row][1]);
}

static const char *const sites[][2] = {
	{ ".Example.com.", "example.com" },
	{ "my_host-1", "my_host-1" },
	{ "[::1]", "[::1]" },
	{ "" },
	{ "https://a.test" },
	{ "a.test:443" },
	{ "*.a.test" },
	{ "a..test" },
	{ "a]b" },
	{ "a.test,b.test" },
	{ "a.test+b.test" },
	{ "a.test;site=b.test" },
};

TEST_EACH(site_is_one_bare_host, sites)
{
	g_autofree char *site = host_canonical_site(span_of(sites[row][0]));

	ck_assert_pstr_eq(site, sites[row][1]);
}

static const char *const urls[][2] = {
	{ "https://A.test:443/a b?c=%zz#d", "https://a.test" },
	{ "http://a.test:81?x=@b.test", "http://a.test:81" },
	{ "https://a.test:x@b.test/", "https://b.test" },
	{ "https://a.test\\@b.test/", "https://a.test" },
	{ NULL },
	{ "about:blank" },
	{ "file:///etc/hosts" },
	{ "data:text/html,https://a.test" },
};

TEST_EACH(origin_of_a_url_is_the_one_that_a_browser_visits, urls)
{
	g_autofree char *origin = host_origin_of_url(urls[row][0]);

	ck_assert_pstr_eq(origin, urls[row][1]);
}

/* A scope, its host, its group and its parent. Stored rows depend on the groups. */
static const char *const scopes[][4] = {
	{ ".a.b.example.com", "a.b.example.com", "example.com", "b.example.com" },
	{ "https://example.com.:8443", "example.com", "example.com", "com" },
	{ "shop.co.uk", "shop.co.uk", "co.uk", "co.uk" },
	{ "http://127.0.0.1:81", "127.0.0.1", "0.1", "0.0.1" },
	{ "localhost", "localhost", "localhost", NULL },
	{ "http://[::1]:81", "[::1]", "[::1]", NULL },
};

TEST_EACH(scope_has_a_host_a_group_and_a_parent, scopes)
{
	Span host = host_of(scopes[row][0]);

	assert_text(host, scopes[row][1]);
	assert_text(host_group(host), scopes[row][2]);
	assert_text(host_parent(host), scopes[row][3]);
}

static const struct {
	char *(*canonical)(Span text);
	const char *prefix;
} forms[] = { { host_canonical_domain, "" },
	      { host_canonical_site, "" },
	      { host_canonical_origin, "http://" } };

/* Canonical names are stored and read again, so one that did not read back would spoil its whole row. */
TEST_EACH(canonical_form_reads_back_as_itself, forms)
{
	static const char *const pieces[] = { "a",   "B",   "1",      "80",     ".", ".",   ":",   "::",
		                              "[",   "]",   "[::1]",  "/",      "-", "%3A", "%5B", "%5D",
		                              "%2E", "%25", "%41",    "%C3%A9", "é", "ß",   "İ",   "：",
		                              "。",  "［",  "\u00ad", "xn--",   "{", "`",   "~",   "'" };
	g_autoptr(GRand) rand = unit_rand();
	unsigned accepted = 0;

	for (int round = 0; round < 30000; round++) {
		g_autoptr(GString) text = g_string_new(forms[row].prefix);

		for (int left = g_rand_int_range(rand, 1, 6); left; left--)
			g_string_append(text, pieces[g_rand_int_range(rand, 0, G_N_ELEMENTS(pieces))]);

		g_autofree char *once = forms[row].canonical(span_of(text->str));
		g_autofree char *twice = forms[row].canonical(span_of(once));

		assert_that(g_strcmp0(once, twice) == 0, "%s became %s, and then %s", text->str, once,
		            twice ? twice : "invalid");
		accepted += once != NULL;
	}
	ck_assert_uint_gt(accepted, 1000);
}
