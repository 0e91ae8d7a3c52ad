/* A resident agent's place for the panel, which is a later layer, and is opened when it is first wanted. */
#pragma once

#include "cdp-agent/hub/pilot.h"
#include "cdp-agent/hub/usher.h"

typedef struct Annex Annex;
typedef struct Panel Panel;

typedef struct {
	/* Sets `url` to a new string: the address with the token. */
	Panel *(*open)(const Annex *annex, const PanelTerms *terms, char **url, GError **error);
	void (*close)(Panel *panel);
} PanelMaker;

struct Annex {
	const PanelMaker *maker;
	Host *host;
	Usher *usher;
	Pilot *pilot;
	Work *work;

	GMutex lock; /* for what follows */
	Panel *panel;
	char *url;
};

/* Opens the panel, unless it is open. Gives its address with the token, which lasts until annex_close(). */
const char *annex_open(Annex *annex, const PanelTerms *terms, GError **error);
void annex_close(Annex *annex);

/* If the panel is open, adds its `panel_address`, and with `tell_token` its `panel_url`. */
void annex_describe(Annex *annex, bool tell_token, json_object *status);
