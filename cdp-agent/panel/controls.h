/* What a person can do to the tab that they watch, while they hold it. Nothing here keeps or reports what is
 * typed. */
#pragma once

#include "cdp-agent/panel/scene.h"

/* Carries out {do, ...}. The error is for the person to read. */
bool controls_apply(Registry *registry, Cast *cast, Span message, GError **error);
