/* Sees each request for a document, in any tab or frame, before it is sent, and may hold it up for a while.
 * It does not see what another client's routes or a service worker answer. */
#pragma once

#include "cdp-agent/cdp/cdp.h"

typedef struct {
	const char *id;
	const char *url;
	Span frame; /* its id, as a JSON string; a tab's own frame has the tab's id */
	bool redirected, referred;
} Passage;

/* Runs on the I/O thread. Returns true to hold the request until gate_release(), or for 5 s at most. */
typedef bool (*GateFunc)(const Passage *passage, void *data);

typedef struct Gate Gate;

Gate *gate_new(Cdp *cdp, GateFunc holds, void *data, GError **error);
void gate_free(Gate *gate);

void gate_release(Gate *gate, const char *id);
