/* A cookie in JSON, as CDP, Puppeteer, Playwright, Selenium and browser extensions spell it. */
#pragma once

#include "cdp-agent/formats/draft.h"

typedef enum {
	DIALECT_CDP, /* which the store uses too */
	DIALECT_PLAYWRIGHT
} Dialect;

/* A ReadFunc for an array of cookies in any dialect. The target is a Transfer. */
bool dialects_read_array(Reader *reader, void *target, GError **error);

/* Adds a settled draft to the transfer. */
void dialects_put(Draft *draft, Transfer *transfer);

/* Makes a settled draft of a stored cookie. False, with a remark, if it must be left out. */
bool dialects_draft_stored(const Entry *cookie, Draft *draft, Transfer *transfer);

/* Appends an array of the state's sound cookies. */
void dialects_write_array(Buffer *out, const State *state, Dialect dialect, Transfer *transfer);
