#include "cdp-agent/sync/databases.h"

#include "cdp-agent/cdp/script.h"
#include "cdp-agent/sync/cookie.h"
#include "lib/export.h"
#include "lib/host.h"

static bool has_member(const Entry *entry, const char *name)
{
	return entry->scope.kind == KIND_INDEXED_DB && json_get(entry->value, name).data;
}

bool database_is_too_large(const Entry *entry)
{
	return has_member(entry, "too_large");
}

bool database_has_omissions(const Entry *entry)
{
	return has_member(entry, "omitted");
}

/* Asking the page would make the browser set up a store for the origin. */
bool databases_are_absent(Cdp *cdp, const char *session, Area area)
{
	g_autoptr(CdpCall) call = cdp_call(cdp, session, "Storage.getUsageAndQuota",
	                                   jsonc_object("origin", jsonc_string(area.name), NULL), NULL);

	if (!call)
		return false;
	JSON_FOR_EACH(usage, cdp_result(call, "usageBreakdown"))
		if (json_is(json_get(usage, "storageType"), "indexeddb") &&
		    json_number(json_get(usage, "usage"), 1) > 0)
			return false;
	return true;
}

bool databases_watch(Cdp *cdp, const char *session, Area area)
{
	g_autofree char *key = g_strconcat(area.name, "/", NULL);

	return cdp_do(cdp, session, "Storage.trackIndexedDBForStorageKey",
	              jsonc_object("storageKey", jsonc_string(key), NULL), NULL);
}

/* A tab, a frame or a worker of the site may have a connection open. Hidden pages are of type "other". */
static bool may_be_in_use(Cdp *cdp, Area area)
{
	g_autoptr(CdpCall) call = cdp_call(cdp, NULL, "Target.getTargets", NULL, NULL);

	if (!call)
		return true;
	JSON_FOR_EACH(target, cdp_result(call, "targetInfos")) {
		g_autofree char *url = json_dup(json_get(target, "url"));
		g_autofree char *origin = host_origin_of_url(url);

		if (!json_is(json_get(target, "type"), "other") && same_site(origin, area.name))
			return true;
	}
	return false;
}

typedef struct {
	Area area;
	State *into;
} Filling;

static bool read_database(Reader *reader, Span name, void *target, GError **error)
{
	const Filling *filling = target;
	g_auto(Buffer) scratch = { 0 };
	Entry entry = { .scope = filling->area, .name = json_text(name, &scratch) };

	if (!shape_any(reader, &entry.value, error))
		return false;
	state_put(filling->into, &entry);
	return true;
}

static bool read_databases(Reader *reader, void *target, GError **error)
{
	return shape_read_map(reader, read_database, target, error);
}

bool databases_sync(Cdp *cdp, const char *session, Area area, const State *removals, const State *puts,
                    gint64 max_bytes, State *into, GError **error)
{
	g_autofree char *codec = script_load(cdp, session, "clone_codec.js", error);
	g_auto(Buffer) request = { 0 }, reply = { 0 };

	if (!codec)
		return false;
	buffer_printf(&request, "{\"inUse\":%s", puts && may_be_in_use(cdp, area) ? "true" : "false");
	json_encode_count_member(&request, "maxBytes", max_bytes);
	json_encode_name(&request, "removals");
	export_write_pairs(&request, removals);
	json_encode_name(&request, "puts");
	export_write_pairs(&request, puts);
	buffer_add_char(&request, '}');

	bool called = script_call(cdp, session, codec, "databases.js", buffer_span(&request), &reply, error);

	cdp_post(cdp, session, "Runtime.releaseObject", jsonc_object("objectId", jsonc_string(codec), NULL));
	return called && reader_document(buffer_span(&reply), READER_MAX_DEPTH, read_databases,
	                                 &(Filling){ area, into }, error);
}
