/* The page on which a person watches the browser, takes it over and answers the guards. */
#pragma once

#include "cdp-agent/hub/annex.h"

extern const PanelMaker panel_maker;

/* Fails for an address or an origin that cannot be read. Naming either one makes the panel wanted. */
bool panel_check_terms(PanelTerms *terms, GError **error);
