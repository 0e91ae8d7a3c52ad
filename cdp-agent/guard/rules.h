/* The guards that one client of the tools was started with, and how they travel to the hub. */
#pragma once

#include "cdp-agent/session/warden.h"

typedef struct {
	GStrv hosts; /* see allowlist.h */
	char *proxy; /* its origin, or NULL */
	Approval approvals[DEED_COUNT];
	GStrv denied;  /* tools, or "all"; may be NULL */
	GStrv secrets; /* may be NULL */
} Rules;

/* As the user writes them, by Deed and by Approval. Each list ends with NULL. */
extern const char *const deed_names[];
extern const char *const approval_names[];

void rules_clear(Rules *rules);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rules, rules_clear)

/* What holds in the sessions themselves, and so for every client that shares them. */
json_object *rules_write_for_sessions(const Rules *rules);

json_object *rules_write(const Rules *rules);
bool rules_read(Reader *reader, void *rules, GError **error);
