/* Serves one open copy of the panel's page.
 *
 * The page sends {do, ...}. It gets {hello}, and then {stages}, {cards}, {sites} and {view} whenever one
 * differs from the last; {pong} for a ping; {refused} for what was not done; and the pictures of cast.h. */
#pragma once

#include "cdp-agent/hub/annex.h"
#include "cdp-agent/panel/link.h"

typedef struct {
	const Annex *annex;
	int *done; /* as in PanelTerms */
} Venue;

/* A LinkFunc, whose data is a Venue. */
void viewer_serve(Link *link, void *data);
