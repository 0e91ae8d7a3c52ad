/* The process that stays beside a browser: it joins the pilot and the courier, and serves the folder's
 * socket. */
#pragma once

#include "cdp-agent/hub/annex.h"
#include "cdp-agent/sync/client.h"
#include "cdp-agent/sync/workdir.h"

typedef struct Resident Resident;

/* The caller resides in `dir`, and `work` is that folder's. `client` is NULL to work from the files alone.
 * Returns once the browser is in step. Everything that it is given must outlive it. */
Resident *resident_start(Workdir *dir, Work *work, Client *client, PilotOptions options,
                         const PanelMaker *panel_maker, GError **error);

Annex *resident_annex(Resident *resident);

/* The address that clients of the browser should use, as a new string. */
char *resident_cdp_url(const Resident *resident);

/* Whether the tools have had no client for a while. From then on none is taken. */
bool resident_close_if_deserted(Resident *resident);

/* Takes a last checkpoint, and commits it or, with no client, writes final.json. Frees the Resident even if
 * that fails, and the files then hold what is unsent. */
bool resident_stop(Resident *resident, GError **error);
