/* Lists what is stored for each host, without names or values. */
#include "cdp-agent/cli/commands.h"

#include "cdp-agent/cli/desk.h"
#include "cdp-agent/sync/cookie.h"
#include "common/clock.h"
#include "common/jsonc.h"
#include "lib/host.h"

#include <stdio.h>

/* The end of the year 9999, and of what GLib can print. */
#define LAST_DATE_S 253402300799.0

typedef struct {
	size_t counts[KIND_COUNT]; /* without the expired cookies */
	size_t session_cookies, expired_cookies;
	gint64 first_expiry_s, last_expiry_s; /* 0 if no cookie has one to come */
} Tally;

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

/* A tree of Tallies by host. */
static GTree *tally_hosts(const State *state, gint64 now_ms)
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

static void print_json(GTree *hosts, gint64 version)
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
	jsonc_print(jsonc_object("version", json_object_new_int64(version), "sites", sites, NULL));
}

static char *date_of(gint64 seconds)
{
	g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(seconds);

	return g_date_time_format(date, "%F");
}

static char *describe_expiry(const Tally *tally)
{
	g_autofree char *first = date_of(tally->first_expiry_s), *last = date_of(tally->last_expiry_s);
	g_autoptr(GString) text = g_string_new(NULL);

	if (tally->first_expiry_s)
		g_string_append_printf(text, ", %s", first);
	if (strcmp(first, last) != 0)
		g_string_append_printf(text, " to %s", last);
	if (tally->session_cookies)
		g_string_append_printf(text, ", %zu session", tally->session_cookies);
	if (tally->expired_cookies)
		g_string_append_printf(text, ", %zu expired", tally->expired_cookies);
	return g_strdup(text->len ? text->str + strlen(", ") : "-");
}

static void print_table(GTree *hosts)
{
	int width = (int)strlen("SITE");

	TREE_FOR_EACH(node, hosts)
		width = MAX(width, (int)strlen(g_tree_node_key(node)));
	printf("%-*s  COOKIES   KEYS  DATABASES  EXPIRY\n", width, "SITE");
	TREE_FOR_EACH(node, hosts) {
		const Tally *tally = g_tree_node_value(node);
		g_autofree char *expiry = describe_expiry(tally);

		printf("%-*s  %7zu  %5zu  %9zu  %s\n", width, (const char *)g_tree_node_key(node),
		       tally->counts[KIND_COOKIES],
		       tally->counts[KIND_LOCAL_STORAGE] + tally->counts[KIND_SESSION_STORAGE],
		       tally->counts[KIND_INDEXED_DB], expiry);
	}
}

bool command_ls(void *data, GError **error)
{
	const Settings *settings = data;
	g_auto(Desk) desk = { 0 };
	g_autoptr(Snapshot) stored = NULL;

	if (!desk_open(&desk, settings, TOKEN_ANY, error) || !(stored = desk_snapshot(&desk, error)))
		return false;

	g_autoptr(GTree) hosts = tally_hosts(stored->state, clock_now_ms());

	if (settings->call.json)
		print_json(hosts, stored->stamp.version);
	else if (g_tree_nnodes(hosts))
		print_table(hosts);
	else
		puts("no logins are stored");
	return true;
}
