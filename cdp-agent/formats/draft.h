/* A cookie between two formats, and Chromium's rules for it. */
#pragma once

#include "cdp-agent/formats/transfer.h"

/* A Draft's same_site, until it is settled, for a word that is none of the known ones. */
#define DRAFT_UNKNOWN "?"

/* Zero it first. */
typedef struct {
	Buffer name, value, path;
	Buffer domain;    /* a leading dot takes in the subdomains */
	Buffer partition; /* the top-level site; empty for none */
	bool cross_site;
	double expires; /* in seconds; 0 or less for a session */
	bool secure, http_only;
	const char *same_site, *priority, *source_scheme; /* as CDP spells them, or NULL */
	gint64 source_port;                               /* or 0 */
	Reason flaw;                                      /* one that only its reader can see */
	bool mended;                                      /* by draft_settle() */
} Draft;

void draft_clear(Draft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, draft_clear)

/* For formats in which a flag, and not the dot, says whether the subdomains get the cookie. */
void draft_set_subdomains(Draft *draft, bool included);

/* Sets the expiry from text that is a number. False for any other. */
bool draft_set_expiry(Draft *draft, Span text);

/* Mends what has only one meaning, and returns whether Chromium would then keep the cookie.
 * Either way the transfer gets the remarks. */
bool draft_settle(Draft *draft, Transfer *transfer);

void draft_remark(const Draft *draft, Transfer *transfer, Reason reason);
