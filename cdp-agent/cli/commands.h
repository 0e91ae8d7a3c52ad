/* The handlers of the command table. Each takes the Settings. */
#pragma once

#include "cdp-agent/cli/settings.h"

/* manager.c */
bool command_stage(void *settings, GError **error);
bool command_commit(void *settings, GError **error);
bool command_clear(void *settings, GError **error);
bool command_token(void *settings, GError **error);

/* steps.c */
bool command_inject(void *settings, GError **error);
bool command_heal(void *settings, GError **error);
bool command_export(void *settings, GError **error);
bool command_status(void *settings, GError **error);

/* guards.c */
bool command_holder(void *settings, GError **error);
bool command_allowlist(void *settings, GError **error);

bool command_import(void *settings, GError **error);
bool command_dump(void *settings, GError **error);
bool command_ls(void *settings, GError **error);

bool command_run(void *settings, GError **error);
bool command_mcp(void *settings, GError **error);
bool command_login(void *settings, GError **error);
bool command_hook(void *settings, GError **error);
bool command_install(void *settings, GError **error);
bool command_doctor(void *settings, GError **error);

extern const Program cdp_agent;
