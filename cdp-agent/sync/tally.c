#include "cdp-agent/sync/tally.h"

#include "cdp-agent/sync/cookie.h"
#include "lib/host.h"
#include "lib/json.h"

/* The end of the year 9999, and of what GLib can print. */
#define LAST_DATE_S 253402300799.0

static void count(Tally *tally, const Entry *entry, gint64 now_ms)
{
	if (cookie_has_expired(entry, now_ms)) {
		tally->expired_cookies++;
		return;
	}
	tally->counts[entry->scope.kind]++;
	if (entry->scope.kind != KIND_COOKIES)
		return;

	double expires = json_number(json_get(entry->value, "expires"), 0);
	gint64 expiry_s = (gint64)CLAMP(expires, 0, LAST_DATE_S);

	if (!expiry_s)
		tally->session_cookies++;
	else if (!tally->first_expiry_s || expiry_s < tally->first_expiry_s)
		tally->first_expiry_s = expiry_s;
	tally->last_expiry_s = MAX(tally->last_expiry_s, expiry_s);
}

static int compare_hosts(const void *a, const void *b, void *unused)
{
	return strcmp(a, b);
}

GTree *tally_hosts(const State *state, gint64 now_ms)
{
	GTree *hosts = g_tree_new_full(compare_hosts, NULL, g_free, g_free);

	STATE_FOR_EACH_SCOPE(scope, state) {
		Span span = host_of(scope->name);
		g_autofree char *host = g_strndup(span.data, span.len);
		Tally *tally = g_tree_lookup(hosts, host);

		if (!tally)
			g_tree_insert(hosts, g_steal_pointer(&host), tally = g_new0(Tally, 1));
		STATE_FOR_EACH_IN(entry, state, *scope)
			count(tally, entry, now_ms);
	}
	return hosts;
}

static json_object *expiry_json(gint64 expiry_s)
{
	return expiry_s ? json_object_new_int64(expiry_s) : NULL;
}

json_object *tally_to_json(GTree *hosts)
{
	json_object *sites = json_object_new_array();

	TREE_FOR_EACH(node, hosts) {
		const Tally *tally = g_tree_node_value(node);
		json_object *site = jsonc_object(
			"site", jsonc_string(g_tree_node_key(node)), "first_expiry",
			expiry_json(tally->first_expiry_s), "last_expiry", expiry_json(tally->last_expiry_s),
			"session_cookies", json_object_new_uint64(tally->session_cookies), "expired_cookies",
			json_object_new_uint64(tally->expired_cookies), NULL);

		for (Kind kind = 0; kind < KIND_COUNT; kind++)
			json_object_object_add(site, kinds[kind].member,
			                       json_object_new_uint64(tally->counts[kind]));
		json_object_array_add(sites, site);
	}
	return sites;
}
