/* A Chromium of our own, on a temporary profile. It ends with this process, however that ends. */
#pragma once

#include "cdp-agent/cdp/cdp.h"

#include <gio/gio.h>

typedef struct {
	const char *program; /* NULL for the first one found on PATH */
	char **arguments;    /* added to ours; may be NULL */
	char **environment;
	bool headed, no_sandbox;
	bool piped;           /* with no port, which any local user could reach */
	bool confines_webrtc; /* it sends nothing that a proxy would not carry */
	int port;             /* of 127.0.0.1; 0 for a free one */
} LaunchOptions;

typedef struct {
	GSubprocess *keeper;
	GUri *address; /* its own WebSocket, which no other browser on that port would have */
	Cdp *piped;    /* or the connection, for the caller to take over */
	gint64 pid;
} Launch;

/* Returns once the browser listens. */
Launch *launch_start(const LaunchOptions *options, GError **error);

/* Returns once the browser and its profile are gone. */
void launch_stop(Launch *launch);

bool launch_has_display(char **environment);

/* The path of the program that would be started. */
char *launch_find(const char *program, GError **error);
