/* Which parts of a cookie or a stored value look like credentials. */
#pragma once

#include "cdp-agent/guard/secrets.h"

/* Adds the value if it looks like one, or else those inside it, as in JSON or a query. */
void tokens_collect(Secrets *secrets, Span name, Span value);

/* False if the text is sure to hold none, in any encoding. */
bool tokens_may_be_in(Span text);
