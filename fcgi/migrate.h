/* The numbered migrations in sql/, which are compiled in. */
#pragma once

#include "fcgi/connection.h"

int migrate_known_version(void);

/* Applies the missing migrations, all or none. Several hosts may do so at once. */
bool migrate_database(const char *url, int *applied, GError **error);

/* Fails unless the schema is the one that this program knows. */
bool migrate_check_version(int version, GError **error);
