/* Any bytes as a run token, which is refused; and as the claims of a signed one, which keep their meaning. */
#include "fcgi/base64.h"
#include "fcgi/run_token.h"
#include "tests/fuzz/target.h"
#include "tests/unit/fcgi/keys.h"

#include <sodium.h>

static bool is_taken(const Keyring *keyring, const char *token)
{
	g_auto(Claims) claims = { 0 };

	return run_token_verify(keyring, token, 0, &claims, NULL);
}

static void sign_text(const Keyring *keyring, Span claims, Buffer *token)
{
	guchar signature[SEAL_HASH_BYTES];

	buffer_add_text(token, "asr_");
	base64_add(token, claims.data, claims.len);
	seal_hash(keyring_current(keyring), buffer_span(token), signature, sizeof signature);
	buffer_add_char(token, '.');
	base64_add(token, signature, sizeof signature);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static Keyring *keyring;
	g_autofree char *text = g_strndup((const char *)data, size);
	g_auto(Buffer) token = { 0 }, again = { 0 };
	g_auto(Claims) claims = { 0 }, same = { 0 };

	if (!keyring && sodium_init() >= 0)
		keyring = keyring_named("ab");
	g_assert(!text || !is_taken(keyring, text));
	sign_text(keyring, (Span){ (const char *)data, size }, &token);
	if (!run_token_verify(keyring, token.data, 0, &claims, NULL))
		return 0;
	run_token_sign(keyring, &claims, &again);
	g_assert(run_token_verify(keyring, again.data, 0, &same, NULL));
	g_assert(same.expires_at == claims.expires_at && same.read_only == claims.read_only);
	g_assert(owner_conflict(&same.owner, &claims.owner) == OWNER_PARTS);
	g_assert(sites_equal(same.sites, claims.sites));
	again.data[size % again.len] ^= 1;
	g_assert(!is_taken(keyring, again.data));
	return 0;
}
