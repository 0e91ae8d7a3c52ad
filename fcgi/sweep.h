/* Walking every stored profile, for the operator's commands. The service may be serving meanwhile. */
#pragma once

#include "fcgi/store.h"

/* A profile as it was listed, without a lock. */
typedef struct {
	Owner owner;
	Span label;           /* the start of its sealed head, enough for keyring_find() */
	const char *revision; /* changes with each write */
	gint64 idle_s;        /* since its last commit or clear */
} Listed;

typedef bool (*VisitFunc)(Store *store, const Listed *listed, void *data, GError **error);

/* Opens the store with the settings' database and key file. */
Store *sweep_open(const Settings *settings, GError **error);

/* Visits each profile in a transaction of its own, and shows progress on standard error. A profile whose
 * visit fails is named there and passed over, and the sweep then fails at its end. `visited` may be NULL. */
bool sweep_profiles(Store *store, VisitFunc visit, void *data, gint64 *visited, GError **error);
