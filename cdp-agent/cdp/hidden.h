/* A page that no one sees, through which an origin's storage can be reached.
 * Its documents are empty stubs: it sends no request to a site, and runs no script or service worker of one.
 */
#pragma once

#include "cdp-agent/cdp/targets.h"

typedef struct Hidden Hidden;

Hidden *hidden_new(Cdp *cdp, const char *context, GError **error);
void hidden_free(Hidden *hidden);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hidden, hidden_free)

/* Loads a new document of an http or https origin. Other schemes can crash the browser. */
bool hidden_visit(Hidden *hidden, const char *origin, GError **error);

const char *hidden_session(const Hidden *hidden);
