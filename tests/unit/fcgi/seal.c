#include "tests/unit/fcgi/keys.h"
#include "tests/unit/unit.h"

#include <sodium.h>

#define HERE BYTES("ann's row")
#define SECRET BYTES("sid=\0secret")

static Buffer sealed_with(const SealKey *key, Span plain)
{
	Buffer sealed = { 0 };

	seal_close(key, HERE, plain, &sealed);
	return sealed;
}

static const Span plaintexts[] = { BYTES_INIT(""), BYTES_INIT("sid=\0secret") };

TEST_EACH(sealed_row_opens_to_its_plaintext, plaintexts)
{
	g_autoptr(SealKey) key = key_named('a');
	g_auto(Buffer) sealed = sealed_with(key, plaintexts[row]), plain = { 0 };

	ck_assert(seal_open(key, HERE, buffer_span(&sealed), &plain));
	assert_bytes(buffer_span(&plain), plaintexts[row]);
}

TEST(sealing_hides_the_plaintext_and_never_repeats)
{
	g_autoptr(SealKey) key = key_named('a');
	g_auto(Buffer) first = sealed_with(key, SECRET), second = sealed_with(key, SECRET);

	ck_assert_ptr_null(memmem(first.data, first.len, "secret", 6));
	ck_assert(!span_equal(buffer_span(&first), buffer_span(&second)));
}

TEST(any_flipped_bit_or_cut_is_refused_and_yields_nothing)
{
	g_autoptr(SealKey) key = key_named('a');
	g_auto(Buffer) sealed = sealed_with(key, SECRET), plain = { 0 };

	buffer_add_text(&plain, "kept");
	for (size_t bit = 0; bit < sealed.len * 8; bit++) {
		guchar *byte = (guchar *)sealed.data + bit / 8;

		*byte ^= 1U << bit % 8;
		assert_that(!seal_open(key, HERE, buffer_span(&sealed), &plain), "bit %zu", bit);
		*byte ^= 1U << bit % 8;
	}
	for (size_t len = 0; len < sealed.len; len++)
		assert_that(!seal_open(key, HERE, (Span){ sealed.data, len }, &plain), "%zu bytes", len);
	assert_text(buffer_span(&plain), "kept");
}

TEST(row_is_bound_to_its_key_and_its_place)
{
	g_autoptr(SealKey) key = key_named('a'), other = key_named('b');
	g_auto(Buffer) sealed = sealed_with(key, SECRET), plain = { 0 };

	ck_assert(seal_names_key(buffer_span(&sealed), key) && !seal_names_key(buffer_span(&sealed), other));
	ck_assert(!seal_open(other, HERE, buffer_span(&sealed), &plain));
	ck_assert(!seal_open(key, BYTES("bob's row"), buffer_span(&sealed), &plain));
}

/* Builds a row from libsodium alone. If this fails, stored rows no longer open. */
TEST(stored_format_does_not_change)
{
	g_autoptr(SealKey) key = key_named('a');
	guchar cipher[32], id[16], associated[10] = { 1, [9] = 'x' }, sealed[9 + 24 + 2 + 16] = { 0 };
	g_auto(Buffer) plain = { 0 };

	crypto_kdf_derive_from_key(cipher, sizeof cipher, 1, "authstat", key->root);
	crypto_kdf_derive_from_key(id, sizeof id, 3, "authstat", key->root);
	memcpy(associated + 1, id, 8);
	memcpy(sealed, associated, 9);
	crypto_aead_xchacha20poly1305_ietf_encrypt(sealed + 9 + 24, NULL, (const guchar *)"hi", 2, associated,
	                                           sizeof associated, NULL, sealed + 9, cipher);
	ck_assert(seal_open(key, BYTES("x"), (Span){ (const char *)sealed, sizeof sealed }, &plain));
	assert_text(buffer_span(&plain), "hi");
}

TEST(hash_depends_on_the_key_and_the_text)
{
	g_autoptr(SealKey) key = key_named('a'), same = key_named('a'), other = key_named('b');
	char hashes[4][16];

	seal_hash(key, BYTES("a.test"), hashes[0], 16);
	seal_hash(same, BYTES("a.test"), hashes[1], 16);
	seal_hash(other, BYTES("a.test"), hashes[2], 16);
	seal_hash(key, BYTES("b.test"), hashes[3], 16);
	ck_assert_mem_eq(hashes[0], hashes[1], 16);
	ck_assert_mem_ne(hashes[0], hashes[2], 16);
	ck_assert_mem_ne(hashes[0], hashes[3], 16);
}

TEST(random_keys_differ_and_wiping_leaves_nothing)
{
	g_autoptr(SealKey) first = seal_key_new(), second = seal_key_new();

	seal_key_set(first, NULL);
	seal_key_set(second, NULL);
	ck_assert_mem_ne(first->root, second->root, SEAL_ROOT_BYTES);
	seal_key_wipe(first);
	ck_assert(sodium_is_zero((const guchar *)first, sizeof *first));
}
