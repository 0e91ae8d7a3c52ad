/* What sessions need of the process that they live in. For any thread. */
#pragma once

#include "cdp-agent/session/warden.h"
#include "lib/state.h"

typedef struct Host Host;

struct Host {
	/* A new reference to the connection. It starts or reaches the browser if need be. */
	Cdp *(*connect)(Host *host, GError **error);

	/* Makes a browser context, and returns its id. With `synced` it starts logged in, and is kept in
	 * step. */
	char *(*open_context)(Host *host, bool synced, const Warden *warden, GError **error);

	/* Resumes or pauses keeping a context in step, where that is up to the sessions. Only the default
	 * context, and those that were opened as `synced`, ever are. */
	void (*follow)(Host *host, const char *context, bool synced);

	/* Before a tool acts: asks for other runs' changes, and waits until they are in the browser. */
	guint64 (*ask_news)(Host *host);
	void (*catch_up)(Host *host, guint64 ticket);

	/* After it: saves the browser's changes, or with `only` those of that context. */
	void (*checkpoint)(Host *host, const char *only);

	/* Starts a checkpoint, which only the next catch_up() waits for. */
	void (*checkpoint_soon)(Host *host);

	/* Why changes are waiting to be stored, as a new string; NULL if none is held up. */
	char *(*why_unsaved)(Host *host);

	bool (*has_browser)(Host *host);

	/* Shows `read` the logins, with their lock held. `revision`, which is atomic, changes when they do.
	 */
	void (*read_logins)(Host *host, void (*read)(const State *logins, void *data), void *data);
	int revision;

	GUri *address;        /* of the browser's debugging port, or NULL */
	bool confines_webrtc; /* the browser was started so that WebRTC keeps to a context's proxy */
	int panel_port;       /* atomic; 0 while there is no panel */
	bool launched;        /* the browser is ours, and has no tabs of a user's */
	bool unseen;          /* nor can anyone see it */
};
