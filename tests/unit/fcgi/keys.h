/* Keys for tests, each named by the one byte that it repeats. */
#pragma once

#include "fcgi/keyring.h"

SealKey *key_named(char name);

/* One key for each letter; the first seals. */
Keyring *keyring_named(const char *names);
