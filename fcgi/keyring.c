#include "fcgi/keyring.h"

Keyring *keyring_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)seal_key_free);
}

const SealKey *keyring_current(const Keyring *keyring)
{
	return keyring->pdata[0];
}

const SealKey *keyring_find(const Keyring *keyring, Span sealed)
{
	for (guint i = 0; i < keyring->len; i++)
		if (seal_names_key(sealed, keyring->pdata[i]))
			return keyring->pdata[i];
	return NULL;
}
