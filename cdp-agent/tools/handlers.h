/* The handlers of the tool table. */
#pragma once

#include "cdp-agent/tools/tool.h"

/* manage.c */
bool tool_session(ToolCall *call, GError **error);
bool tool_new_page(ToolCall *call, GError **error);
bool tool_list_pages(ToolCall *call, GError **error);
bool tool_switch_page(ToolCall *call, GError **error);
bool tool_close_page(ToolCall *call, GError **error);
bool tool_close(ToolCall *call, GError **error);

/* navigate.c */
bool tool_navigate(ToolCall *call, GError **error);
bool tool_wait(ToolCall *call, GError **error);

/* Loads an address, and says where the page is. */
bool navigate_to(ToolCall *call, const char *typed, GError **error);

/* read.c */
bool tool_snapshot(ToolCall *call, GError **error);
bool tool_snapshot_refs(ToolCall *call, GError **error);
bool tool_downloads(ToolCall *call, GError **error);
bool tool_console(ToolCall *call, GError **error);
bool tool_network(ToolCall *call, GError **error);

/* act.c */
bool tool_click(ToolCall *call, GError **error);
bool tool_mouse_move(ToolCall *call, GError **error);
bool tool_fill(ToolCall *call, GError **error);
bool tool_select(ToolCall *call, GError **error);
bool tool_upload(ToolCall *call, GError **error);
bool tool_type_text(ToolCall *call, GError **error);
bool tool_key_press(ToolCall *call, GError **error);
bool tool_scroll(ToolCall *call, GError **error);
bool tool_dialog(ToolCall *call, GError **error);
bool tool_evaluate(ToolCall *call, GError **error);

/* shots.c */
bool tool_screenshot(ToolCall *call, GError **error);
bool tool_live_shot(ToolCall *call, GError **error);
void shots_remove_live(const Workspace *workspace);

/* Appends the unnamed screenshot with this file name, unless it is a link. */
bool shots_read(const Workspace *workspace, const char *name, Buffer *png);

/* Removes the unnamed screenshots that are old, or too many. */
void shots_sweep(const Workspace *workspace);
