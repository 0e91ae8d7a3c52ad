#include "lib/sites.h"

#include "lib/host.h"

static int compare_names(const void *a, const void *b, void *unused)
{
	return span_compare(*(const Span *)a, *(const Span *)b);
}

static void site_free(void *data)
{
	Site *site = data;

	g_free((char *)site->name.data);
	g_free(site);
}

Sites *sites_new(void)
{
	return g_tree_new_full(compare_names, NULL, NULL, site_free);
}

Sites *sites_copy(Sites *sites)
{
	if (!sites)
		return NULL;

	Sites *copy = sites_new();

	TREE_FOR_EACH(node, sites) {
		const Site *site = g_tree_node_value(node);

		sites_add(copy, site->name, site->version);
	}
	return copy;
}

bool sites_add(Sites *sites, Span name, gint64 version)
{
	char *canonical = host_canonical_site(name);

	if (!canonical)
		return false;

	Site *site = g_new(Site, 1);

	*site = (Site){ span_of(canonical), version };
	g_tree_replace(sites, &site->name, site);
	return true;
}

gint64 sites_get(Sites *sites, Span name)
{
	const Site *site = g_tree_lookup(sites, &name);

	return site ? site->version : 0;
}

gint64 sites_version_for(Sites *sites, const char *scope)
{
	gint64 highest = 0;

	for (Span host = host_of(scope); host.data; host = host_parent(host))
		highest = MAX(highest, sites_get(sites, host));
	return highest;
}

bool sites_cover(Sites *sites, const char *scope)
{
	return !sites || sites_version_for(sites, scope) > 0;
}

bool sites_equal(Sites *a, Sites *b)
{
	if (!a || !b)
		return a == b;
	TREE_FOR_EACH(node, a)
		if (!g_tree_lookup(b, g_tree_node_key(node)))
			return false;
	return g_tree_nnodes(a) == g_tree_nnodes(b);
}

static void remove_scopes(Sites *sites, bool covered, State *state)
{
	STATE_FOR_EACH_SCOPE(scope, state)
		if (sites_cover(sites, scope->name) == covered)
			state_remove_scope(state, *scope);
}

void sites_remove_from(Sites *sites, State *state)
{
	remove_scopes(sites, true, state);
}

void sites_keep_in(Sites *sites, State *state)
{
	remove_scopes(sites, false, state);
}

Sites *sites_within(Sites *sites, Sites *limit)
{
	if (!sites || !limit)
		return sites_copy(sites ? sites : limit);

	Sites *within = sites_new(), *both[] = { sites, limit };

	for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
		TREE_FOR_EACH(node, both[i]) {
			Span name = ((const Site *)g_tree_node_value(node))->name;

			if (sites_cover(sites, name.data) && sites_cover(limit, name.data))
				sites_add(within, name, sites_version_for(sites, name.data));
		}
	}
	return within;
}

static Sites *sites_at(void *target)
{
	Sites **sites = target;

	return *sites ? *sites : (*sites = sites_new());
}

static bool add_from_json(Sites *sites, Span name, gint64 version, GError **error)
{
	g_auto(Buffer) scratch = { 0 };

	return sites_add(sites, json_text(name, &scratch), version) || shape_expected(error, SITE_RULE);
}

static bool read_name(Reader *reader, void *sites, GError **error)
{
	return add_from_json(sites, reader_take(reader), 1, error);
}

static bool read_version(Reader *reader, Span name, void *sites, GError **error)
{
	gint64 version;

	return shape_count(reader, &version, error) && add_from_json(sites, name, version, error);
}

bool sites_read_names(Reader *reader, void *target, GError **error)
{
	return shape_read_array(reader, read_name, sites_at(target), error);
}

bool sites_read_versions(Reader *reader, void *target, GError **error)
{
	return shape_read_map(reader, read_version, sites_at(target), error);
}

void sites_write_names(Buffer *out, const char *member, Sites *sites)
{
	if (!sites)
		return;
	json_encode_name(out, member);
	buffer_add_char(out, '[');
	TREE_FOR_EACH(node, sites) {
		buffer_add_comma(out);
		json_encode(out, ((const Site *)g_tree_node_value(node))->name);
	}
	buffer_add_char(out, ']');
}

void sites_write_versions(Buffer *out, const char *member, Sites *sites)
{
	if (!sites || !g_tree_nnodes(sites))
		return;
	json_encode_name(out, member);
	buffer_add_char(out, '{');
	TREE_FOR_EACH(node, sites) {
		const Site *site = g_tree_node_value(node);

		json_encode_count_member(out, site->name.data, site->version);
	}
	buffer_add_char(out, '}');
}
