/* The master keys. The first seals, and all of them open. */
#pragma once

#include "fcgi/seal.h"

/* Of SealKeys; never empty. */
typedef GPtrArray Keyring;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Keyring, g_ptr_array_unref)

/* For the caller to fill. */
Keyring *keyring_new(void);

const SealKey *keyring_current(const Keyring *keyring);

/* The key that a row names, or NULL. */
const SealKey *keyring_find(const Keyring *keyring, Span sealed);
