#include "cdp-agent/sync/tab_storage.h"

#include "cdp-agent/cdp/script.h"
#include "cdp-agent/sync/dom_storage.h"
#include "lib/export.h"

#define PREFIX "tab:"
#define PATIENCE_MS 300

char *tab_context(const Target *tab)
{
	return g_strconcat(PREFIX, tab->id, NULL);
}

bool context_is_tab(const char *context)
{
	return g_str_has_prefix(context, PREFIX);
}

static const Target *find_tab(const GPtrArray *all, const char *context)
{
	for (guint i = 0; i < all->len; i++) {
		const Target *tab = all->pdata[i];

		if (tab->session && g_str_equal(tab->id, context + strlen(PREFIX)))
			return tab;
	}
	return NULL;
}

void tab_storage_survey(Targets *targets, const char *context, State *areas)
{
	g_autoptr(GPtrArray) all = targets_list(targets);
	const Target *tab = find_tab(all, context);

	if (tab && tab->origin)
		state_add_scope(areas, (Area){ KIND_SESSION_STORAGE, tab->origin });
}

bool tab_storage_sync(Cdp *cdp, Targets *targets, const char *context, Area area, const State *removals,
                      const State *puts, State *into, GError **error)
{
	g_autoptr(GPtrArray) all = targets_list(targets);
	const Target *tab = find_tab(all, context);
	bool is_there = tab && g_strcmp0(tab->origin, area.name) == 0;

	if (is_there && puts)
		dom_storage_write(cdp, tab->session, area, removals, puts);
	return (is_there && dom_storage_ask(targets, tab->session, area, PATIENCE_MS, into)) ||
	       problem_set(error, PROBLEM_NOT_FOUND, "the tab is elsewhere, or busy");
}

/* The tab answers once its navigation is over. The script must then go, or a reload would undo a logout. */
static void remove_script(Cdp *cdp, const char *session, Span result)
{
	cdp_post(cdp, session, "Page.removeScriptToEvaluateOnNewDocument",
	         jsonc_object("identifier", jsonc_raw(json_get(result, "identifier")), NULL));
}

/* A script for new documents takes no arguments, so the entries go into it as JSON, which is data to a script
 * too. */
void tab_storage_preload(Cdp *cdp, Targets *targets, const char *context, Area area, const State *puts)
{
	g_autoptr(GPtrArray) all = targets_list(targets);
	const Target *tab = find_tab(all, context);
	g_auto(Buffer) source = { 0 };

	if (!tab)
		return;
	buffer_printf(&source, "(%s)(", script_text("preload.js"));
	json_encode(&source, span_of(area.name));
	buffer_add_char(&source, ',');
	export_write_pairs(&source, puts);
	buffer_add_char(&source, ')');
	cdp_post_then(cdp, tab->session, "Page.addScriptToEvaluateOnNewDocument",
	              jsonc_object("source", jsonc_text(buffer_span(&source)), "worldName",
	                           jsonc_string("cdp-agent"), NULL),
	              remove_script);
}

void tab_storage_prepare(Cdp *cdp, const Target *tab)
{
	cdp_post(cdp, tab->session, "Page.enable", NULL);
}
