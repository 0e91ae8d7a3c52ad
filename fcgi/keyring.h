/* The master keys. The file has one on each line; the first seals, and all of them open. */
#pragma once

#include "fcgi/seal.h"

/* Of SealKeys; never empty. */
typedef GPtrArray Keyring;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Keyring, g_ptr_array_unref)

/* Never overwrites a file. */
bool keyring_create(const char *path, GError **error);

/* Refuses a file that anyone but its owner can use. */
Keyring *keyring_load(const char *path, GError **error);

const SealKey *keyring_current(const Keyring *keyring);

/* The key that a row names, or NULL. */
const SealKey *keyring_find(const Keyring *keyring, Span sealed);
