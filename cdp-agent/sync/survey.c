#include "cdp-agent/sync/survey.h"

#include "cdp-agent/sync/cookie.h"
#include "lib/host.h"

static void add_origin(GHashTable *origins, const char *origin, const char *session)
{
	if (origin && !g_hash_table_lookup(origins, origin))
		g_hash_table_insert(origins, g_strdup(origin), g_strdup(session));
}

static char *origin_at(Span holder)
{
	g_autofree char *url = json_dup(json_get(holder, "url"));

	return host_origin_of_url(url);
}

static void add_frames(GHashTable *origins, Span tree, const Target *target)
{
	g_autofree char *origin = origin_at(json_get(tree, "frame"));

	if (same_site(origin, target->origin))
		add_origin(origins, origin, target->session);
	JSON_FOR_EACH(child, json_get(tree, "childFrames"))
		add_frames(origins, child, target);
}

/* The browser's own process keeps the history, so even a frozen tab tells it. */
static void add_history(GHashTable *origins, Cdp *cdp, const Target *tab)
{
	g_autoptr(CdpCall) call = cdp_call(cdp, tab->session, "Page.getNavigationHistory", NULL, NULL);

	if (!call)
		return;
	JSON_FOR_EACH(entry, cdp_result(call, "entries")) {
		g_autofree char *origin = origin_at(entry);

		add_origin(origins, origin, NULL);
	}
}

static bool is_first_party(const Target *target, const GPtrArray *all)
{
	for (guint i = 0; target->origin && i < all->len; i++) {
		const Target *tab = all->pdata[i];

		if (tab->is_tab && tab->origin && g_str_equal(tab->context, target->context) &&
		    (tab == target || (!target->is_tab && same_site(tab->origin, target->origin))))
			return true;
	}
	return false;
}

GHashTable *survey_origins(Cdp *cdp, Targets *targets, const char *context, bool with_history,
                           gint64 patience_ms)
{
	GHashTable *origins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GPtrArray) all = targets_list(targets);
	g_autofree CdpCall **calls = g_new0(CdpCall *, all->len);
	Deadline deadline = deadline_in(patience_ms);

	for (guint i = 0; i < all->len; i++) {
		const Target *target = all->pdata[i];

		if (!g_str_equal(target->context, context))
			continue;
		if (is_first_party(target, all)) {
			add_origin(origins, target->origin, NULL);
			if (target->session)
				calls[i] = targets_send(targets, target->session, "Page.getFrameTree", NULL);
		}
		if (with_history && target->is_tab && target->session)
			add_history(origins, cdp, target);
	}
	for (guint i = 0; i < all->len; i++) {
		const Target *target = all->pdata[i];
		g_autoptr(CdpCall) call = targets_wait(targets, target->session, calls[i], deadline);

		if (call)
			add_frames(origins, cdp_result(call, "frameTree"), target);
	}
	return origins;
}
