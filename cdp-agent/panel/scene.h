/* What the panel's page shows, as JSON. Not for the I/O thread. */
#pragma once

#include "cdp-agent/hub/annex.h"
#include "cdp-agent/panel/cast.h"
#include "cdp-agent/session/conversation.h"

/* The id that stands in for a session's handle, for the tabs that no session has. */
#define SCENE_BROWSER "browser"

/* [{id, name, held, current, tabs: [{id, title, url}], downloads}]: the sessions, and then the other tabs if
 * there are any. `cdp` is NULL while there is no browser. */
json_object *scene_stages(Registry *registry, Cdp *cdp);

/* {serial, loading, crashed, dialog} of the tab that is watched. `session`, which has it, may be NULL. */
json_object *scene_view(Cast *cast, Session *session);

/* As `ls` gives them. NULL if the logins are in use at this moment. */
json_object *scene_sites(Work *work);

/* New references, or NULL. */
Session *scene_session_named(Registry *registry, Span handle);
Session *scene_session_of_tab(Registry *registry, const char *tab);

/* The CDP session through which a session saw its tab's dialog open, as a new string; or NULL. */
char *scene_dialog_channel(Session *session, const char *tab);
