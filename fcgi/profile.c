#include "fcgi/profile.h"

#include "fcgi/base64.h"
#include "fcgi/row.h"
#include "lib/host.h"

static bool unreadable(GError **error, const char *why)
{
	return problem_set(error, PROBLEM_UNREADABLE_STATE,
	                   "the stored state cannot be read, and was left as it is: %s. Restore it, or clear "
	                   "the profile",
	                   why);
}

static int compare_ids(const void *a, const void *b, void *unused)
{
	return memcmp(a, b, SITE_ID_BYTES);
}

static void row_free(void *data)
{
	Row *row = data;

	state_free(row->state);
	buffer_clear(&row->plain);
	buffer_clear(&row->resealed);
	g_free(row);
}

Profile *profile_new(const Owner *owner, SealKey *key)
{
	Profile *profile = g_new0(Profile, 1);

	owner_fill(&profile->owner, owner);
	history_init(&profile->history);
	memset(profile->revision, '0', REVISION_CHARS);
	profile->key = key;
	profile->rows = g_tree_new_full(compare_ids, NULL, NULL, row_free);
	return profile;
}

void profile_free(Profile *profile)
{
	seal_key_wipe(profile->key);
	g_tree_unref(profile->rows);
	history_clear(&profile->history);
	owner_clear(&profile->owner);
	buffer_clear(&profile->sealed);
	g_free(profile);
}

/* What a sealed row is bound to. `row` is NULL for the head, which also vouches for the versions stored
 * beside it. */
static Buffer identity_of(const Profile *profile, const char *name, const Row *row)
{
	Buffer identity = { 0 };

	buffer_add_field(&identity, span_of(profile->owner.names[OWNER_TENANT]));
	buffer_add_field(&identity, span_of(profile->owner.names[OWNER_USER]));
	buffer_add_field(&identity, span_of(name ? name : profile->owner.names[OWNER_PROFILE]));
	buffer_add_field(&identity, row ? (Span){ row->id, SITE_ID_BYTES } : SPAN_NONE);
	if (!row) {
		buffer_add_number(&identity, profile->history.version);
		buffer_add_number(&identity, profile->history.cleared_at_version);
	}
	return identity;
}

bool profile_open_head(Profile *profile, const Keyring *keyring, const char *name, Span sealed,
                       GError **error)
{
	const SealKey *master = keyring_find(keyring, sealed);
	g_auto(Buffer) identity = identity_of(profile, name, NULL), plain = { 0 };

	if (!master)
		return unreadable(error, "its master key is not in the key file");
	if (!seal_open(master, buffer_span(&identity), sealed, &plain))
		return unreadable(error, "its head row was altered or moved");

	Span rest = buffer_span(&plain);
	Span root = span_take(&rest, SEAL_ROOT_BYTES), digest = span_take(&rest, SEAL_TAG_BYTES);

	profile->size = span_take_number(&rest);
	if (!digest.data || !history_unpack(&profile->history, rest))
		return unreadable(error, "its head row has an unknown format");
	seal_key_set(profile->key, root.data);
	memcpy(profile->digest, digest.data, SEAL_TAG_BYTES);
	return true;
}

static Row *ensure_row(Profile *profile, const char *id)
{
	Row *row = g_tree_lookup(profile->rows, id);

	if (!row) {
		row = g_new0(Row, 1);
		memcpy(row->id, id, SITE_ID_BYTES);
		g_tree_insert(profile->rows, row->id, row);
	}
	return row;
}

Row *profile_row_for(Profile *profile, const char *scope)
{
	char id[SITE_ID_BYTES];

	seal_hash(profile->key, host_group(host_of(scope)), id, sizeof id);
	return ensure_row(profile, id);
}

bool profile_add_row(Profile *profile, Span id, Span sealed, GError **error)
{
	if (id.len != SITE_ID_BYTES)
		return unreadable(error, "a site's row has a damaged id");
	ensure_row(profile, id.data)->sealed = sealed;
	return true;
}

/* Adds a row to a digest, or takes it out again. */
static void toggle(char *digest, Span sealed)
{
	if (sealed.len >= SEAL_TAG_BYTES)
		for (size_t i = 0; i < SEAL_TAG_BYTES; i++)
			digest[i] = (char)(digest[i] ^ sealed.data[sealed.len - SEAL_TAG_BYTES + i]);
}

bool profile_check_rows(const Profile *profile, GError **error)
{
	char digest[SEAL_TAG_BYTES] = { 0 };

	TREE_FOR_EACH(node, profile->rows)
		toggle(digest, ((const Row *)g_tree_node_value(node))->sealed);
	return memcmp(digest, profile->digest, sizeof digest) == 0 ||
	       unreadable(error, "a site's row is missing, altered or from another time");
}

static bool open_row(Profile *profile, Row *row, GError **error)
{
	if (row->opened || !row->sealed.data)
		return true;

	g_auto(Buffer) identity = identity_of(profile, NULL, row);

	row->opened = seal_open(profile->key, buffer_span(&identity), row->sealed, &row->plain);
	return row->opened || unreadable(error, "a site's row was altered or moved");
}

static bool unknown_format(GError **error)
{
	return unreadable(error, "a site's row has an unknown format");
}

State *profile_row_state(Profile *profile, Row *row, GError **error)
{
	if (!row->state && open_row(profile, row, error) &&
	    !(row->state = row_unpack(buffer_span(&row->plain))))
		unknown_format(error);
	return row->state;
}

/* Whether a site can reach beyond one row, as `com` does. */
static bool spans_rows(Sites *sites)
{
	TREE_FOR_EACH(node, sites)
		if (!host_parent(((const Site *)g_tree_node_value(node))->name).data)
			return true;
	return false;
}

static bool write_sites(Profile *profile, Sites *sites, Buffer *out, GError **error)
{
	g_autoptr(State) chosen = state_new_view();
	g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
	bool all_rows = spans_rows(sites);

	TREE_FOR_EACH(node, sites)
		g_hash_table_add(
			rows, profile_row_for(profile, ((const Site *)g_tree_node_value(node))->name.data));
	TREE_FOR_EACH(node, profile->rows) {
		Row *row = g_tree_node_value(node);

		if (!all_rows && !g_hash_table_contains(rows, row))
			continue;
		if (!profile_row_state(profile, row, error))
			return false;
		STATE_FOR_EACH(entry, row->state)
			if (sites_cover(sites, entry->scope.name))
				state_put(chosen, entry);
	}
	export_write(out, &(Export){ .entries = chosen });
	return true;
}

bool profile_write_state(Profile *profile, Sites *sites, Buffer *out, GError **error)
{
	if (sites)
		return write_sites(profile, sites, out, error);

	g_autofree StateText *parts = g_new(StateText, (size_t)g_tree_nnodes(profile->rows));
	size_t count = 0;

	TREE_FOR_EACH(node, profile->rows) {
		Row *row = g_tree_node_value(node);

		if (!open_row(profile, row, error))
			return false;
		if (!row_text(buffer_span(&row->plain), &parts[count++]))
			return unknown_format(error);
	}
	buffer_reserve(out, (size_t)profile->size + 1024);
	export_splice(out, parts, count);
	return true;
}

/* Copies out what is to stay after `sites` are dropped. */
static bool keep_others(Profile *profile, Sites *sites, State *kept, GError **error)
{
	bool damage_dropped = false;

	TREE_FOR_EACH(node, sites) {
		const Site *site = g_tree_node_value(node);

		if (!span_equal(site->name, host_group(site->name)))
			continue;

		Row *row = profile_row_for(profile, site->name.data);

		damage_dropped |= !open_row(profile, row, NULL);
		toggle(profile->digest, row->sealed);
		g_tree_remove(profile->rows, row->id);
	}

	/* Another site's missing row must not pass for an empty one from now on. */
	if (!damage_dropped && !profile_check_rows(profile, error))
		return false;
	TREE_FOR_EACH(node, profile->rows) {
		const State *state = profile_row_state(profile, g_tree_node_value(node), error);

		if (!state)
			return false;
		STATE_FOR_EACH(entry, state)
			if (!sites_cover(sites, entry->scope.name))
				state_put(kept, entry);
	}
	return true;
}

bool profile_drop(Profile *profile, Sites *sites, GError **error)
{
	g_autoptr(State) kept = state_new();

	if (sites && !keep_others(profile, sites, kept, error))
		return false;
	g_tree_remove_all(profile->rows);
	seal_key_set(profile->key, NULL);
	memset(profile->digest, 0, sizeof profile->digest);
	profile->size = 0;
	profile->replaces_rows = true;
	STATE_FOR_EACH_SCOPE(scope, kept) {
		Row *row = profile_row_for(profile, scope->name);

		if (!row->state)
			row->state = state_new();
		row->changed = true;
		STATE_FOR_EACH_IN(entry, kept, *scope)
			state_put(row->state, entry);
	}
	return true;
}

static void seal_row(Profile *profile, Row *row)
{
	g_auto(Buffer) identity = identity_of(profile, NULL, row);
	Buffer plain = { 0 };

	row_pack(&plain, row->state);
	if (plain.len)
		seal_close(profile->key, buffer_span(&identity), buffer_span(&plain), &row->resealed);
	profile->size += (gint64)plain.len - (gint64)row->plain.len;
	toggle(profile->digest, row->sealed);
	toggle(profile->digest, buffer_span(&row->resealed));
	state_replace(&row->state, NULL);
	buffer_clear(&row->plain);
	row->plain = plain;
}

void profile_seal_head(Profile *profile, const Keyring *keyring)
{
	g_auto(Buffer) identity = identity_of(profile, NULL, NULL), plain = { 0 };

	buffer_add(&plain, (Span){ (const char *)profile->key->root, SEAL_ROOT_BYTES });
	buffer_add(&plain, (Span){ profile->digest, SEAL_TAG_BYTES });
	buffer_add_number(&plain, profile->size);
	history_pack(&plain, &profile->history);
	seal_close(keyring_current(keyring), buffer_span(&identity), buffer_span(&plain), &profile->sealed);
}

void profile_seal(Profile *profile, const Keyring *keyring)
{
	g_auto(Buffer) revision = { 0 };

	TREE_FOR_EACH(node, profile->rows)
		if (((Row *)g_tree_node_value(node))->changed)
			seal_row(profile, g_tree_node_value(node));
	profile_seal_head(profile, keyring);
	base64_add_random(&revision, 16);
	g_strlcpy(profile->revision, revision.data, sizeof profile->revision);
}
