/* What authstated's flags and variables say. The table in commands.c describes each. */
#pragma once

#include "common/command.h"

typedef struct {
	gint64 host_bytes, profile_bytes, request_bytes, depth;
} Limits;

typedef struct {
	Call call;
	const char *database_url;
	const char *key_file;
	const char *socket;
	const char *socket_group;
	gint64 workers;
	Limits limits;
	const char *nginx_file;
	bool from_stdin;
	bool replace;
} Settings;

extern const Program authstated;
