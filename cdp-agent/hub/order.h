/* A step that a command wants done, and how it asks a resident agent for it. */
#pragma once

#include "cdp-agent/guard/rules.h"
#include "cdp-agent/hub/door.h"
#include "common/jsonc.h"
#include "lib/owner.h"

typedef enum {
	ORDER_STATUS,
	ORDER_TAKE_OVER,
	ORDER_HAND_BACK,
	ORDER_HEAL, /* which is also an inject */
	ORDER_EXPORT,
	ORDER_FINAL, /* an export to final.json too */
	ORDER_JOIN,  /* the connection goes on; see usher.h */
	ORDER_COUNT
} OrderType;

/* What a client of the tools brings. */
typedef struct {
	Owner owner; /* the names that it was given */
	bool wants_service;
	char *workspace;
	char *conversation, *consent; /* or NULL */
	gint64 timeout_ms, idle_ms;
	Rules rules;
} Terms;

typedef struct {
	bool wanted;
	char *listen;   /* or NULL */
	char **origins; /* or NULL */
	int *done; /* atomic; if not NULL, the page has a Done button that sets it. No order carries it. */
} PanelTerms;

typedef struct {
	OrderType type;
	gint64 wait_ms; /* for the browser */
	char *cdp;      /* the address that the caller was given, or NULL */
	Terms terms;    /* for ORDER_JOIN */

	/* For ORDER_STATUS: a panel to open if there is none, and whether the report may hold its token. */
	PanelTerms panel;
	bool tell_token;
} Order;

/* Sends an order, and appends the report. Leaves `report` empty, with no error, if the agent hung up. */
bool order_send(Line *line, const Order *order, Buffer *report, GError **error);

/* The resident agent's side. Clear the order afterwards. */
bool order_parse(Span json, Order *order, GError **error);
void order_clear(Order *order);

/* Takes `report`, which is NULL with an error. */
void order_answer(Line *line, json_object *report, const GError *error);
