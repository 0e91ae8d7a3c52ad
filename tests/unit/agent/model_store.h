/* One profile of the service in memory, on the service's own merge and history. */
#pragma once

#include "cdp-agent/sync/snapshot.h"
#include "lib/history.h"

typedef struct {
	History history;
	State *state;
} ModelStore;

void model_store_init(ModelStore *store);
void model_store_clear(ModelStore *store);

/* As in uplink.h. Both go through JSON. */
Snapshot *model_store_snapshot(const ModelStore *store, const char *etag);
Snapshot *model_store_commit(ModelStore *store, Span body, gint64 now_ms, GError **error);

/* `site` is NULL for everything. */
void model_store_delete(ModelStore *store, const char *site);
