/* Takes secrets out of a text, also where they are escaped for a URL, JSON or HTML, or in base64, or two of
 * these.
 */
#pragma once

#include "cdp-agent/guard/secrets.h"

#define CONCEALED "[masked]"

/* `sets` ends with NULL. Refs are left as they are, whatever they look like. */
void conceal(GString *text, const Secrets *const *sets);
