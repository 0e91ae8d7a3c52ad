#include "tests/unit/fcgi/keys.h"

SealKey *key_named(char name)
{
	SealKey *key = seal_key_new();
	char root[SEAL_ROOT_BYTES];

	seal_key_set(key, memset(root, name, sizeof root));
	return key;
}

Keyring *keyring_named(const char *names)
{
	Keyring *keyring = keyring_new();

	for (; *names; names++)
		g_ptr_array_add(keyring, key_named(*names));
	return keyring;
}
