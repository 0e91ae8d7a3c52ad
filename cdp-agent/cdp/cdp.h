/* One connection to a browser. Any thread may call; events arrive on the I/O thread. */
#pragma once

#include "common/clock.h"
#include "common/jsonc.h"
#include "lib/json.h"

/* For a command that the browser's own process answers. */
#define CDP_TIMEOUT_MS 15000

#define CDP_ERROR (cdp_error_quark())

typedef enum {
	CDP_ERROR_AWAY, /* the connection could not be made, or has ended */
	CDP_ERROR_TIMEOUT,
	CDP_ERROR_REFUSED
} CdpError;

GQuark cdp_error_quark(void);

typedef struct Cdp Cdp;

/* Tries once. */
Cdp *cdp_connect(GUri *address, GError **error);

/* Takes over the two ends of --remote-debugging-pipe. */
Cdp *cdp_adopt_pipes(int from_browser, int to_browser);

/* Hangs up, and drops the reference that the connection was made with. Others may still hold theirs. */
void cdp_close(Cdp *cdp);

/* Calls must be freed before the reference that they were made through. */
Cdp *cdp_ref(Cdp *cdp);
void cdp_unref(Cdp *cdp);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cdp, cdp_unref)

bool cdp_is_open(Cdp *cdp);

/* The WebSocket's path; empty for pipes. */
const char *cdp_path(const Cdp *cdp);

/* A command that was sent. `session` is NULL for the browser's own, and `params`, which is taken over, may
 * be. */
typedef struct CdpCall CdpCall;

CdpCall *cdp_send(Cdp *cdp, const char *session, const char *method, json_object *params);
void cdp_call_free(CdpCall *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CdpCall, cdp_call_free)

/* Waits for the reply. After a timeout it may be waited for again. Not for the I/O thread. */
bool cdp_wait(CdpCall *call, Deadline deadline, GError **error);

/* A member of the result, which lives as long as the call. */
Span cdp_result(const CdpCall *call, const char *member);

/* Sends, and waits for up to CDP_TIMEOUT_MS. */
CdpCall *cdp_call(Cdp *cdp, const char *session, const char *method, json_object *params, GError **error);
bool cdp_do(Cdp *cdp, const char *session, const char *method, json_object *params, GError **error);

/* Sends, and ignores the reply. */
void cdp_post(Cdp *cdp, const char *session, const char *method, json_object *params);

/* Sends, and calls `then` on the I/O thread if the command succeeds. */
typedef void (*CdpSequel)(Cdp *cdp, const char *session, Span result);
void cdp_post_then(Cdp *cdp, const char *session, const char *method, json_object *params, CdpSequel then);

typedef struct {
	Span method;  /* a JSON string, as is `session`; absent when the connection ends */
	Span session; /* absent for the browser's own */
	Span params;
} CdpEvent;

/* A listener must not block. It is not running, and will not run, once cdp_unlisten() returns. */
typedef void (*CdpListener)(const CdpEvent *event, void *data);
void cdp_listen(Cdp *cdp, CdpListener listener, void *data);
void cdp_unlisten(Cdp *cdp, void *data);
