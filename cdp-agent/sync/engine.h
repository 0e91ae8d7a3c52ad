/* Keeps a browser and a run's working state in step. Injecting, healing and exporting are all one step:
 * read an area, record what its sites changed, write what it lacks, and read that back. */
#pragma once

#include "cdp-agent/sync/work.h"

typedef struct {
	Leftovers leftovers;
	bool watched;  /* engine_seed() precedes each origin's first document, so storage can wait for that */
	bool pristine; /* the browser is known to start empty */
	bool owns_contexts; /* those beside the default one are followed only by the process that made them */
	void (*progress)(size_t done, size_t total); /* may be NULL */
} EngineOptions;

/* What steps did. Zero it first. */
typedef struct {
	bool injected; /* the browser was new, or had lost something */
	size_t changes;
	State *notes; /* may be NULL */
} Outcome;

/* For one thread. It lasts as long as one connection to the browser. */
typedef struct Engine Engine;

Engine *engine_new(Work *work, Browser *browser, EngineOptions options);
void engine_free(Engine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Engine, engine_free)

/* One step, for the cookies and for the origins within reach. What it learnt is kept even if it fails.
 * It is for every context, or `only` for that one and the tabs' sessionStorage. The caller saves the work
 * afterwards. */
bool engine_sync(Engine *engine, const char *only, Reach reach, Outcome *outcome, GError **error);

/* Gives an origin its storage, and a new context its cookies. */
bool engine_seed(Engine *engine, const char *context, const char *origin, Outcome *outcome, GError **error);

/* Whatever pages do next may be a tool's doing. */
void engine_see_tool_call(Engine *engine);
