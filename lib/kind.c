#include "lib/kind.h"

const KindInfo kinds[KIND_COUNT] = {
	[KIND_COOKIES] = { "cookies", "cookie_domains", .written_when_empty = true },
	[KIND_LOCAL_STORAGE] = { "local_storage", "local_storage_origins", .written_when_empty = true },
	[KIND_SESSION_STORAGE] = { "session_storage", "session_storage_origins", .any_value = false },
	[KIND_INDEXED_DB] = { "indexed_db", "indexed_db_origins", .any_value = true },
};
