/* Authenticated encryption of rows with XChaCha20-Poly1305.
 * A sealed row is a format byte, the key's id, a random nonce, the ciphertext and its tag. */
#pragma once

#include "lib/buffer.h"

#define SEAL_ROOT_BYTES 32
#define SEAL_ID_BYTES 8
#define SEAL_TAG_BYTES 16
#define SEAL_NONCE_BYTES 24
#define SEAL_HASH_BYTES 32

/* What sealing adds to the plaintext. */
#define SEAL_EXTRA_BYTES (1 + SEAL_ID_BYTES + SEAL_NONCE_BYTES + SEAL_TAG_BYTES)

/* A master key or a data key, with what is derived from it. */
typedef struct {
	guchar root[SEAL_ROOT_BYTES];
	guchar cipher[32];
	guchar hash[32];
	guchar id[16]; /* rows name a key by the first SEAL_ID_BYTES */
} SealKey;

/* An unset key in guarded memory. */
SealKey *seal_key_new(void);
void seal_key_free(SealKey *key);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SealKey, seal_key_free)

/* `root` is SEAL_ROOT_BYTES long, or NULL for a random key. */
void seal_key_set(SealKey *key, const void *root);
void seal_key_wipe(SealKey *key);

/* Whether the row says that this key sealed it. */
bool seal_names_key(Span sealed, const SealKey *key);

/* Appends the sealed row. `identity` says where the row belongs; it is not stored. */
void seal_close(const SealKey *key, Span identity, Span plain, Buffer *sealed);

/* Appends the plaintext. Fails if the row was altered, or sealed with another key or identity. */
bool seal_open(const SealKey *key, Span identity, Span sealed, Buffer *plain);

/* A hash that only holders of the key can compute. `len` is from 16 to SEAL_HASH_BYTES. */
void seal_hash(const SealKey *key, Span text, void *hash, size_t len);
