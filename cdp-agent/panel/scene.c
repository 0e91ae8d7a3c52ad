#include "cdp-agent/panel/scene.h"

#include "cdp-agent/guard/holder.h"
#include "cdp-agent/session/downloads.h"
#include "cdp-agent/session/page.h"
#include "cdp-agent/sync/tally.h"

#define TITLE_MAX_BYTES 200
#define URL_MAX_BYTES 4096
#define MAX_DOWNLOADS 50

static json_object *describe_tab(Span info)
{
	g_autofree char *title = page_quote(json_get(info, "title"), TITLE_MAX_BYTES),
			*url = page_quote(json_get(info, "url"), URL_MAX_BYTES);

	return jsonc_object("id", jsonc_raw(json_get(info, "targetId")), "title", jsonc_string(title), "url",
	                    jsonc_string(url), NULL);
}

static json_object *describe_downloads(const GPtrArray *downloads)
{
	json_object *list = json_object_new_array();

	for (guint i = downloads->len - MIN(downloads->len, MAX_DOWNLOADS); i < downloads->len; i++) {
		const Download *download = downloads->pdata[i];

		json_object_array_add(list, jsonc_object("name", jsonc_string(download->name), "state",
		                                         jsonc_string(download_state_name(download)), "bytes",
		                                         json_object_new_int64(download->bytes), "source",
		                                         jsonc_string(download->source), "path",
		                                         jsonc_string(download->path), NULL));
	}
	return list;
}

static json_object *describe_holder(Registry *registry, Session *session)
{
	return json_object_new_boolean(holder_of(registry, session) == HOLDER_USER);
}

/* Takes the session's tabs out of `tabs`. */
static json_object *describe_session(Registry *registry, Session *session, GHashTable *tabs)
{
	json_object *held = describe_holder(registry, session), *own = json_object_new_array();
	LOCKED(&session->lock);

	for (guint i = 0; i < session->pages->len; i++) {
		const char *id = ((const Page *)session->pages->pdata[i])->id;
		json_object *tab = g_hash_table_lookup(tabs, id);

		if (tab)
			json_object_array_add(own, json_object_get(tab));
		g_hash_table_remove(tabs, id);
	}
	return jsonc_object("id", jsonc_string(session->handle), "name", jsonc_string(session->name), "held",
	                    held, "current", jsonc_string(session->current ? session->current->id : NULL),
	                    "tabs", own, "downloads", describe_downloads(session->downloads), NULL);
}

static void drop_json(void *value)
{
	json_object_put(value);
}

json_object *scene_stages(Registry *registry, Cdp *cdp)
{
	g_autoptr(CdpCall) targets = cdp ? cdp_call(cdp, NULL, "Target.getTargets", NULL, NULL) : NULL;
	g_autoptr(GHashTable) tabs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, drop_json);
	g_autoptr(GPtrArray) sessions = registry_sessions(registry);
	g_autoptr(json_object) others = json_object_new_array();
	json_object *stages = json_object_new_array(), *tab;
	GHashTableIter rest;

	JSON_FOR_EACH(info, targets ? cdp_result(targets, "targetInfos") : SPAN_NONE) {
		g_autofree char *id = json_dup(json_get(info, "targetId"));

		if (id && json_is(json_get(info, "type"), "page") && !json_get(info, "subtype").data)
			g_hash_table_insert(tabs, g_steal_pointer(&id), describe_tab(info));
	}
	for (guint i = 0; i < sessions->len; i++)
		json_object_array_add(stages, describe_session(registry, sessions->pdata[i], tabs));
	for (g_hash_table_iter_init(&rest, tabs); g_hash_table_iter_next(&rest, NULL, (void **)&tab);)
		json_object_array_add(others, json_object_get(tab));
	if (json_object_array_length(others))
		json_object_array_add(stages, jsonc_object("id", jsonc_string(SCENE_BROWSER), "held",
		                                           describe_holder(registry, NULL), "tabs",
		                                           g_steal_pointer(&others), NULL));
	return stages;
}

/* With the session's lock held. */
static const Page *page_with_dialog(const Session *session, const char *tab)
{
	const Page *page = session_find_page(session, tab);

	return page && page->dialog ? page : NULL;
}

/* The browser tells of a dialog only those who were there when it opened. */
static json_object *describe_earlier_dialog(Session *session, const char *tab)
{
	LOCKED(&session->lock);
	const Page *page = page_with_dialog(session, tab);
	const char *quote = page ? strstr(page->dialog, " \"") : NULL;

	return quote ? jsonc_object("type", jsonc_text(span_between(page->dialog, quote)), "message",
	                            jsonc_text(span_between(quote + 2, strrchr(quote, '"'))), NULL)
	             : NULL;
}

char *scene_dialog_channel(Session *session, const char *tab)
{
	LOCKED(&session->lock);
	const Page *page = page_with_dialog(session, tab);

	return page ? g_strdup(page->channel) : NULL;
}

json_object *scene_view(Cast *cast, Session *session)
{
	g_autoptr(json_object) earlier = session ? describe_earlier_dialog(session, cast->tab) : NULL;
	LOCKED(&cast->lock);
	json_object *dialog = cast->dialog_type
	                              ? jsonc_object("type", jsonc_string(cast->dialog_type), "message",
	                                             jsonc_string(cast->dialog_message), "answer",
	                                             jsonc_string(cast->dialog_default), NULL)
	                              : g_steal_pointer(&earlier);

	return jsonc_object("serial", json_object_new_int64(cast->serial), "loading",
	                    json_object_new_boolean(cast->loading), "crashed",
	                    json_object_new_boolean(cast->crashed), "dialog", dialog, NULL);
}

json_object *scene_sites(Work *work)
{
	/* It is held while the files are written, and the person's typing must not wait for a disk. */
	if (!g_mutex_trylock(&work->lock))
		return NULL;

	g_autoptr(GTree) hosts = tally_hosts(work->ledger.state, work->now_ms());

	g_mutex_unlock(&work->lock);
	return tally_to_json(hosts);
}

Session *scene_session_named(Registry *registry, Span handle)
{
	g_autoptr(GPtrArray) sessions = registry_sessions(registry);

	for (guint i = 0; i < sessions->len; i++)
		if (json_is(handle, ((const Session *)sessions->pdata[i])->handle))
			return session_ref(sessions->pdata[i]);
	return NULL;
}

Session *scene_session_of_tab(Registry *registry, const char *tab)
{
	g_autoptr(GPtrArray) sessions = registry_sessions(registry);

	for (guint i = 0; i < sessions->len; i++)
		if (session_has_tab(sessions->pdata[i], tab))
			return session_ref(sessions->pdata[i]);
	return NULL;
}
