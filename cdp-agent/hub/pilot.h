/* The resident agent's thread for the browser: it keeps a connection, seeds origins as they are visited, and
 * checkpoints by itself and on demand. */
#pragma once

#include "cdp-agent/cdp/launch.h"
#include "cdp-agent/sync/chromium.h"
#include "cdp-agent/sync/engine.h"
#include "common/jsonc.h"

typedef struct {
	GUri *address;               /* of the browser to attach to */
	const LaunchOptions *launch; /* or, if that is NULL, how to start one */
	gint64 wait_ms;              /* for the first connection */
	Leftovers leftovers;
	Carriage carriage;
	bool on_demand; /* for tools alone: it connects when asked, and follows only the contexts that it is
	                   told to */
	bool no_logins; /* there is nothing to keep in step */

	/* Runs on the pilot's thread, after the sites have changed something. */
	void (*on_changes)(void *data);
	void *data;
} PilotOptions;

typedef struct Pilot Pilot;

/* Returns once the browser is in step. What the options point to must outlive the Pilot. */
Pilot *pilot_start(Work *work, const PilotOptions *options, GError **error);

/* Takes a last checkpoint, and stops a browser that it started. */
void pilot_stop(Pilot *pilot);

/* The rest is for any thread. */

/* Where clients reach the browser, restarts included. NULL if it is piped. */
GUri *pilot_address(const Pilot *pilot);

/* The working state has changed. */
void pilot_nudge(Pilot *pilot);

/* One engine_sync() for a tool call, saved. Adds what has happened since the last one to `outcome`, but for
 * notes. */
bool pilot_step(Pilot *pilot, const char *only, Reach reach, Outcome *outcome, GError **error);

/* As in host.h. */
Cdp *pilot_connect(Pilot *pilot, GError **error);
char *pilot_open_context(Pilot *pilot, bool synced, json_object *params, GError **error);
void pilot_follow(Pilot *pilot, const char *context, bool synced);
bool pilot_has_browser(Pilot *pilot);

/* A new reference to the connection, or NULL if there is none. It starts no browser. */
Cdp *pilot_connection(Pilot *pilot);

/* Waits until it has dealt with each nudge so far, and tells it that a tool call follows. */
void pilot_catch_up(Pilot *pilot);

/* Adds browser_connected and, for a browser that it started, browser_pid. */
void pilot_describe(Pilot *pilot, json_object *status);
