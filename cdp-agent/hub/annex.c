#include "cdp-agent/hub/annex.h"

const char *annex_open(Annex *annex, const PanelTerms *terms, GError **error)
{
	LOCKED(&annex->lock);

	if (!annex->panel)
		annex->panel = annex->maker->open(annex, terms, &annex->url, error);
	return annex->url;
}

void annex_close(Annex *annex)
{
	g_clear_pointer(&annex->panel, annex->maker->close);
	g_clear_pointer(&annex->url, g_free);
}

void annex_describe(Annex *annex, bool tell_token, json_object *status)
{
	LOCKED(&annex->lock);

	if (!annex->url)
		return;
	json_object_object_add(status, "panel_address",
	                       jsonc_text((Span){ annex->url, strcspn(annex->url, "#") }));
	if (tell_token)
		json_object_object_add(status, "panel_url", jsonc_string(annex->url));
}
