/* The browser's contexts, tabs and out-of-process frames, with a session on each of the last two. */
#pragma once

#include "cdp-agent/cdp/cdp.h"

/* Contexts are named by their ids, but the default one, whose id no command accepts, is named by this. */
#define CONTEXT_DEFAULT ""

/* For a command's browserContextId. */
json_object *context_param(const char *context);

/* Removes from a table by context whatever is not named. */
void contexts_keep(GHashTable *table, const char *const *contexts);

/* For Target.attachToTarget. */
json_object *attach_params(const char *target_id);

/* For Network.enable: events only, so that the page keeps no bodies for us. */
json_object *network_params(void);

typedef struct {
	char *id;
	char *context;
	char *origin;  /* NULL unless it shows http or https */
	char *session; /* NULL until it is attached */
	bool is_tab;
} Target;

typedef struct Targets Targets;

typedef enum {
	TARGET_ATTACHED,
	TARGET_LEAVING, /* it is about to have another origin, or to be gone */
	TARGET_ARRIVED, /* at another origin */
	TARGET_GONE,
	TARGET_EVENT /* on its session */
} TargetNews;

/* Runs on the I/O thread. `event` is for TARGET_EVENT. */
typedef void (*TargetListener)(const Target *target, TargetNews news, const CdpEvent *event, void *data);

/* Returns once the targets that exist are attached. `listener` may be NULL. */
Targets *targets_new(Cdp *cdp, TargetListener listener, void *data, GError **error);
void targets_free(Targets *targets);

/* Copies of the Targets as they are now. */
GPtrArray *targets_list(Targets *targets);

/* For the I/O thread: the Target whose id is this JSON string, or NULL. */
const Target *targets_find(const Targets *targets, Span id);

/* The default context's id, which is new in each run of the browser. Empty if the browser does not tell it.
 */
const char *targets_default_id(const Targets *targets);

/* The names of all contexts. */
GStrv targets_contexts(Targets *targets, GError **error);

/* Send to a page, and wait for it. One that missed a deadline is frozen: until it answers after all,
 * sending to it gives NULL at once. targets_wait() takes the call over, and returns it if it succeeded. */
CdpCall *targets_send(Targets *targets, const char *session, const char *method, json_object *params);
CdpCall *targets_wait(Targets *targets, const char *session, CdpCall *call, Deadline deadline);
