/* Lists what is stored for each host, without names or values. */
#include "cdp-agent/cli/commands.h"

#include "cdp-agent/cli/desk.h"
#include "cdp-agent/cli/ls.h"
#include "cdp-agent/sync/tally.h"
#include "common/clock.h"

#include <stdio.h>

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

void ls_print_table(GTree *hosts)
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
		jsonc_print(jsonc_object("version", json_object_new_int64(stored->stamp.version), "sites",
		                         tally_to_json(hosts), NULL));
	else if (g_tree_nnodes(hosts))
		ls_print_table(hosts);
	else
		puts("no logins are stored");
	return true;
}
