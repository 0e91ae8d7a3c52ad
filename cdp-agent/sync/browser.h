/* What the sync engine needs of a browser. chromium.h provides it over CDP. */
#pragma once

#include "lib/problem.h"
#include "lib/state.h"

/* An area is what a browser reads and writes in one go: all its cookies, or one origin's storage of one kind.
 */
typedef Scope Area;

#define AREA_JAR SCOPE_ALL(KIND_COOKIES)

/* Short texts, each of which changes whenever the browser may have lost something by no site's doing. */
typedef struct {
	char instance[65]; /* everything */
	char cookies[65];
	char storage[65];
} Fingerprint;

/* Which origins to look at. Each takes in those before it. */
typedef enum {
	REACH_NONE,
	REACH_ACTIVE, /* those that were seen to be in use since they were last read */
	REACH_OPEN,   /* those that are open in a frame */
	REACH_ALL     /* those in a tab's history, and every one that the run has touched */
} Reach;

typedef enum {
	PAGE_SENT,  /* a person or a tool gave the tab an address */
	PAGE_WENT,  /* by a link, a script or a redirect */
	PAGE_ASKED, /* it used the network */
	PAGE_CLOSED
} PageMove;

/* What a tab did. `origin` is where it was, or NULL, and `url` where it is going. */
typedef struct {
	PageMove move;
	char *tab, *origin, *url;
	gint64 at_ms;
} PageEvent;

typedef struct Browser Browser;

/* A read or write that fails concerns its area alone, unless fingerprint() then fails too.
 * PROBLEM_NOT_FOUND says that the area is out of reach for now, which is no fault. */
struct Browser {
	bool (*fingerprint)(Browser *browser, Fingerprint *fingerprint, GError **error);

	/* Whether it has shown a site before, in this run of it or on its profile. */
	bool (*has_past)(Browser *browser);

	/* The contexts to keep in step. The default one is "". */
	GStrv (*contexts)(Browser *browser, GError **error);

	/* Whether a context is given this kind. What none is given passes through a run untouched. */
	bool (*carries)(Browser *browser, const char *context, Kind kind);

	/* Adds the areas within reach to `areas`, as scopes. */
	void (*survey)(Browser *browser, const char *context, Reach reach, State *areas);

	/* The PageEvents since the last call, oldest first. NULL for none. */
	GPtrArray *(*news)(Browser *browser, const char *context);

	/* Adds the area's entries to `into`. `expected` is what was there before. */
	bool (*read)(Browser *browser, const char *context, Area area, const State *expected, State *into,
	             GError **error);

	/* Removes and sets entries, and then reads the area back. That is how a refused entry shows. */
	bool (*write)(Browser *browser, const char *context, Area area, const State *removals,
	              const State *puts, State *into, GError **error);

	/* For sessionStorage, which cannot be written before its document exists: tries to have the document
	 * that is about to load start with these entries. */
	void (*preload)(Browser *browser, const char *context, Area area, const State *puts);
};
