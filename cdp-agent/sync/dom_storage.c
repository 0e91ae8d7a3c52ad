#include "cdp-agent/sync/dom_storage.h"

#define READ "DOMStorage.getDOMStorageItems"

static json_object *params_for(Area area)
{
	g_autofree char *key = g_strconcat(area.name, "/", NULL);

	return jsonc_object("storageId",
	                    jsonc_object("storageKey", jsonc_string(key), "isLocalStorage",
	                                 json_object_new_boolean(area.kind == KIND_LOCAL_STORAGE), NULL),
	                    NULL);
}

static bool take_items(const CdpCall *call, Area area, State *into, GError **error)
{
	Reader reader = reader_of(cdp_result(call, "entries"));
	g_auto(Buffer) scratch = { 0 };

	if (!reader_enter(&reader, JSON_ARRAY))
		return problem_set(error, PROBLEM_INTERNAL, "the browser's reply holds no list of keys");
	while (reader_next_item(&reader)) {
		Span pair[2] = { 0 };

		reader_enter(&reader, JSON_ARRAY);
		for (size_t i = 0; reader_next_item(&reader); i++)
			pair[MIN(i, 1)] = reader_take(&reader);
		if (json_type_of(pair[0]) != JSON_STRING || json_type_of(pair[1]) != JSON_STRING)
			return problem_set(error, PROBLEM_INTERNAL,
			                   "the browser's reply holds a key that is not text");
		state_put(into,
		          &(Entry){ .scope = area, .name = json_text(pair[0], &scratch), .value = pair[1] });
	}
	return true;
}

bool dom_storage_read(Cdp *cdp, const char *session, Area area, State *into, GError **error)
{
	g_autoptr(CdpCall) call = cdp_call(cdp, session, READ, params_for(area), error);

	return call && take_items(call, area, into, error);
}

bool dom_storage_ask(Targets *targets, const char *session, Area area, gint64 patience_ms, State *into)
{
	CdpCall *sent = targets_send(targets, session, READ, params_for(area));
	g_autoptr(CdpCall) call = targets_wait(targets, session, sent, deadline_in(patience_ms));

	return call && take_items(call, area, into, NULL);
}

static void post_each(Cdp *cdp, const char *session, Area area, const State *entries, bool removing)
{
	STATE_FOR_EACH(entry, entries) {
		json_object *params = params_for(area);

		json_object_object_add(params, "key", jsonc_text(entry->name));
		if (!removing)
			json_object_object_add(params, "value", jsonc_raw(entry->value));
		cdp_post(cdp, session,
		         removing ? "DOMStorage.removeDOMStorageItem" : "DOMStorage.setDOMStorageItem",
		         params);
	}
}

void dom_storage_write(Cdp *cdp, const char *session, Area area, const State *removals, const State *puts)
{
	/* Removals first: they make room. */
	post_each(cdp, session, area, removals, true);
	post_each(cdp, session, area, puts, false);
}
