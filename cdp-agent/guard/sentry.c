#include "cdp-agent/guard/sentry.h"

#include "cdp-agent/guard/allowlist.h"
#include "cdp-agent/guard/approvals.h"
#include "cdp-agent/guard/egress.h"
#include "cdp-agent/guard/screen.h"
#include "cdp-agent/guard/watch.h"

/* No program can listen on port 0, so what is sent to this proxy goes nowhere, on any machine. */
#define DEAD_END "http://127.0.0.1:0"

static void see(Session *session, Page *page, const CdpEvent *event)
{
	if (page && json_is(event->method, "Runtime.bindingCalled"))
		watch_see(page, event);
	else if (page && sentry_of(session->warden)->has_egress)
		egress_see(page, event);
	else if (!page && json_is(event->method, "Fetch.requestPaused"))
		screen_see(session, event);
	else if (!page && json_is(event->method, "Browser.downloadWillBegin"))
		approvals_see_downloads(session);
}

static void sentry_clear(void *data)
{
	Sentry *sentry = data;

	g_clear_pointer(&sentry->sluice, sluice_close);
	g_strfreev(sentry->hosts);
	g_free(sentry->warden.terms);
	g_free(sentry->warden.proxy);
	g_free(sentry->warden.bypass);
}

Warden *sentry_new(const Rules *rules, Host *host, Cards *cards, Mask *mask, GError **error)
{
	Sluice *sluice = NULL;

	if (rules->hosts && rules->proxy && !(sluice = sluice_open(rules->hosts, rules->proxy, error)))
		return NULL;

	Sentry *sentry = g_atomic_rc_box_new(Sentry);
	g_autoptr(json_object) terms = rules_write_for_sessions(rules);
	char *proxy = sluice ? g_strdup_printf("http://127.0.0.1:%d", sluice_port(sluice))
	                     : g_strdup(rules->hosts ? DEAD_END : rules->proxy);

	*sentry = (Sentry){
		.warden = { .terms = g_strdup(jsonc_span(terms).data),
		            .proxy = proxy,
		            .bypass = proxy ? allowlist_to_bypass(rules->proxy ? NULL : rules->hosts) : NULL,
		            .connect = screen_raise,
		            .prepare = watch_begin,
		            .let_go = watch_end,
		            .see = see,
		            .clear = sentry_clear },
		.host = host,
		.cards = cards,
		.mask = mask,
		.hosts = g_strdupv(rules->hosts),
		.has_egress = rules->proxy != NULL,
		.sluice = sluice
	};
	memcpy(sentry->warden.approvals, rules->approvals, sizeof rules->approvals);
	return &sentry->warden;
}

bool sentry_check_borrowing(const Sentry *sentry, GError **error)
{
	const char *rule = sentry->hosts                                               ? "the allowlist"
	                   : sentry->has_egress                                        ? "--proxy"
	                   : sentry->warden.approvals[DEED_DOWNLOAD] != APPROVAL_ALLOW ? "--download"
	                                                                               : NULL;

	return !rule || task_fail(error,
	                          "A tab that is open already cannot be held to %s, so attaching is refused. "
	                          "Use browser_navigate.",
	                          rule);
}
