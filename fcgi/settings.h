/* What authstated's flags and variables say. The table in commands.c describes each. */
#pragma once

#include "common/command.h"

typedef struct {
	gint64 host_bytes, profile_bytes, request_bytes, depth;
} Limits;

typedef struct {
	const char *url;
	gint64 timeout_ms, lock_timeout_ms;
} DbSettings;

typedef struct {
	Call call;
	DbSettings database;
	const char *key_file;
	const char *socket;
	const char *socket_group;
	gint64 workers;
	gint64 request_timeout_s;
	Limits limits;
	const char *nginx_file;
	bool from_stdin;
	bool replace, add, retire;
	gint64 idle_days;
} Settings;

extern const Program authstated;
