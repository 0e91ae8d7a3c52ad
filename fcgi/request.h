/* One FastCGI request, and the reply that is built for it. */
#pragma once

#include "fcgi/metrics.h"
#include "fcgi/run_token.h"
#include "fcgi/settings.h"
#include "fcgi/store.h"

#include <fcgiapp.h>

typedef struct {
	FCGX_Request *fcgi;
	Store *store;
	const Limits *limits;
	Metrics *metrics;
	gint64 received_ms;

	/* Filled in before the route's handler runs. The internal token's claims are an owner and no limits.
	 */
	Claims caller;
	Buffer body;
	bool body_read;

	int status;
	Buffer headers;
	Buffer reply;
	const char *reply_type; /* NULL for JSON */
} Request;

void request_clear(Request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

/* A FastCGI parameter; empty if it is missing. */
const char *request_param(const Request *request, const char *name);

/* The id that nginx gave the request, or NULL. */
const char *request_id(const Request *request);

/* A header's value, or NULL. `count`, which may be NULL, is set to how often the header was sent. */
const char *request_header(const Request *request, const char *name, unsigned *count);

/* What Content-Length says. */
guint64 request_body_bytes(const Request *request);

bool request_read_body(Request *request, GError **error);
