/* Real mouse and keyboard input. Each returns once the page has handled it. */
#pragma once

#include "cdp-agent/session/element.h"

bool input_move(Page *page, Task *task, Point point, GError **error);
bool input_click(Page *page, Task *task, Point point, GError **error);

/* A key's name or character, after any modifiers: "Enter", "a", "Control+A". */
bool input_press(Page *page, Task *task, const char *chord, GError **error);

/* Key by key, and all at once as a paste would. */
bool input_type(Page *page, Task *task, const char *text, GError **error);
bool input_insert(Page *page, Task *task, Span json_string, GError **error);
