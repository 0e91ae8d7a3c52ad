/* A browser in memory, for driving the engine through faults that a real one cannot be made to have on cue.
 */
#pragma once

#include "cdp-agent/sync/browser.h"

typedef struct ModelBrowser ModelBrowser;

struct ModelBrowser {
	Browser browser;
	State *contents;
	State *disk;    /* what a restart on the same profile finds */
	State *visited; /* scopes */
	GPtrArray *news;
	unsigned instance, network_service;

	/* Either may be NULL. `interlude` runs around each call, which fails if it returns false. */
	bool (*interlude)(ModelBrowser *model);
	void (*after_write)(ModelBrowser *model, const State *puts);
	void *data;
};

void model_browser_init(ModelBrowser *model);
void model_browser_clear(ModelBrowser *model);

/* A page of this origin, which must outlive the model, uses the network. */
void model_browser_ask(ModelBrowser *model, const char *origin);

void model_browser_flush(ModelBrowser *model);
void model_browser_restart(ModelBrowser *model, bool keep_profile);
void model_browser_lose_cookies(ModelBrowser *model);
