/* The Warden that holds a conversation's sessions to its rules. */
#pragma once

#include "cdp-agent/guard/cards.h"
#include "cdp-agent/guard/mask.h"
#include "cdp-agent/guard/rules.h"
#include "cdp-agent/guard/sluice.h"

typedef struct {
	Warden warden;
	Host *host;
	Cards *cards;
	Mask *mask;
	GStrv hosts;
	bool has_egress;
	Sluice *sluice; /* or NULL */
} Sentry;

/* The host, the cards and the mask must outlive the sessions. */
Warden *sentry_new(const Rules *rules, Host *host, Cards *cards, Mask *mask, GError **error);

static inline const Sentry *sentry_of(const Warden *warden)
{
	return (const Sentry *)warden;
}

/* Fails if the rules could not be kept in a tab that is open already. */
bool sentry_check_borrowing(const Sentry *sentry, GError **error);
