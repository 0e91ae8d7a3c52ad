#include "fcgi/seal.h"

#include <sodium.h>

#define FORMAT 1
#define LABEL_BYTES (1 + SEAL_ID_BYTES)
#define HEADER_BYTES (LABEL_BYTES + SEAL_NONCE_BYTES)
G_STATIC_ASSERT(SEAL_NONCE_BYTES == crypto_aead_xchacha20poly1305_ietf_NPUBBYTES);

SealKey *seal_key_new(void)
{
	SealKey *key = sodium_malloc(sizeof *key);

	if (!key)
		g_error("out of memory for keys");
	return key;
}

void seal_key_free(SealKey *key)
{
	sodium_free(key);
}

void seal_key_set(SealKey *key, const void *root)
{
	static const char context[crypto_kdf_CONTEXTBYTES + 1] = "authstat";

	if (root)
		memcpy(key->root, root, sizeof key->root);
	else
		randombytes_buf(key->root, sizeof key->root);
	crypto_kdf_derive_from_key(key->cipher, sizeof key->cipher, 1, context, key->root);
	crypto_kdf_derive_from_key(key->hash, sizeof key->hash, 2, context, key->root);
	crypto_kdf_derive_from_key(key->id, sizeof key->id, 3, context, key->root);
}

void seal_key_wipe(SealKey *key)
{
	sodium_memzero(key, sizeof *key);
}

bool seal_names_key(Span sealed, const SealKey *key)
{
	return sealed.len >= HEADER_BYTES + SEAL_TAG_BYTES && sealed.data[0] == FORMAT &&
	       memcmp(sealed.data + 1, key->id, SEAL_ID_BYTES) == 0;
}

static void add_associated_data(Buffer *out, const char *header, Span identity)
{
	buffer_add(out, (Span){ header, LABEL_BYTES });
	buffer_add(out, identity);
}

void seal_close(const SealKey *key, Span identity, Span plain, Buffer *sealed)
{
	guchar *header = (guchar *)buffer_extend(sealed, HEADER_BYTES + plain.len + SEAL_TAG_BYTES);
	g_auto(Buffer) associated = { 0 };

	header[0] = FORMAT;
	memcpy(header + 1, key->id, SEAL_ID_BYTES);
	randombytes_buf(header + LABEL_BYTES, SEAL_NONCE_BYTES);
	add_associated_data(&associated, (const char *)header, identity);
	crypto_aead_xchacha20poly1305_ietf_encrypt(header + HEADER_BYTES, NULL, (const guchar *)plain.data,
	                                           plain.len, (const guchar *)associated.data, associated.len,
	                                           NULL, header + LABEL_BYTES, key->cipher);
}

bool seal_open(const SealKey *key, Span identity, Span sealed, Buffer *plain)
{
	if (!seal_names_key(sealed, key))
		return false;

	const guchar *header = (const guchar *)sealed.data;
	size_t start = plain->len, len = sealed.len - HEADER_BYTES;
	g_auto(Buffer) associated = { 0 };

	add_associated_data(&associated, sealed.data, identity);
	if (crypto_aead_xchacha20poly1305_ietf_decrypt((guchar *)buffer_extend(plain, len - SEAL_TAG_BYTES),
	                                               NULL, NULL, header + HEADER_BYTES, len,
	                                               (const guchar *)associated.data, associated.len,
	                                               header + LABEL_BYTES, key->cipher) == 0)
		return true;
	buffer_truncate(plain, start);
	return false;
}

void seal_hash(const SealKey *key, Span text, void *hash, size_t len)
{
	crypto_generichash(hash, len, (const guchar *)text.data, text.len, key->hash, sizeof key->hash);
}
