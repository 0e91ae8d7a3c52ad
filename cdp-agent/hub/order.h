/* A step that a command wants done, and how it asks a resident agent for it. */
#pragma once

#include "cdp-agent/hub/door.h"
#include "common/jsonc.h"

typedef enum {
	ORDER_STATUS,
	ORDER_HEAL, /* which is also an inject */
	ORDER_EXPORT,
	ORDER_FINAL, /* an export to final.json too */
	ORDER_COUNT
} OrderType;

typedef struct {
	OrderType type;
	gint64 wait_ms; /* for the browser */
	char *cdp;      /* the address that the caller was given, or NULL */
} Order;

/* Sends an order, and appends the report. Leaves `report` empty, with no error, if the agent hung up. */
bool order_send(Line *line, const Order *order, Buffer *report, GError **error);

/* The resident agent's side. The caller frees `cdp`. */
bool order_parse(Span json, Order *order, GError **error);

/* Takes `report`, which is NULL with an error. */
void order_answer(Line *line, json_object *report, const GError *error);
