#include "fcgi/profile.h"

#include "fcgi/base64.h"
#include "lib/host.h"

static bool unreadable_until(GError **error, const char *why, const char *remedy)
{
	return problem_set(
		error, PROBLEM_UNREADABLE_STATE,
		"the stored state cannot be read, and was left as it is: %s. %s, or clear the profile", why,
		remedy);
}

static bool unreadable(GError **error, const char *why)
{
	return unreadable_until(error, why, "Restore it");
}

static int compare_ids(const void *a, const void *b, void *unused)
{
	return memcmp(a, b, SITE_ID_BYTES);
}

static void row_free(void *data)
{
	Row *row = data;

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
		return unreadable_until(error, "its master key is not in the key file",
		                        "Add that key's line to the end of the file");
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

static Kind kind_of(const char *id)
{
	return (Kind)(guchar)id[SITE_ID_BYTES - 1];
}

Row *profile_row_beside(Profile *profile, const Row *row, Kind kind)
{
	char id[SITE_ID_BYTES];

	memcpy(id, row->id, sizeof id);
	id[SITE_ID_BYTES - 1] = (char)kind;
	return ensure_row(profile, id);
}

Row *profile_row_for(Profile *profile, Scope scope)
{
	Row hashed = { 0 };

	seal_hash(profile->key, host_group(host_of(scope.name)), hashed.id, sizeof hashed.id);
	return profile_row_beside(profile, &hashed, scope.kind);
}

bool profile_add_row(Profile *profile, Span id, Span sealed, GError **error)
{
	if (id.len != SITE_ID_BYTES || kind_of(id.data) >= KIND_COUNT)
		return unreadable(error, "a site's row has an id that is damaged, or of an unknown kind");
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

bool profile_open_row(Profile *profile, Row *row, GError **error)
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

bool profile_scan_row(Profile *profile, Row *row, EntryFunc visit, void *data, GError **error)
{
	return profile_open_row(profile, row, error) &&
	       (row_scan(buffer_span(&row->plain), kind_of(row->id), visit, data) || unknown_format(error));
}

void profile_set_row(Profile *profile, Row *row, Buffer plain)
{
	profile->size += row_stored_bytes(&plain) - row_stored_bytes(&row->plain);
	buffer_clear(&row->plain);
	row->plain = plain;
	row->changed = true;
}

typedef struct {
	EntryTest drops;
	void *data;
	RowWriter kept;
} Filter;

static void keep_or_drop(void *data, const Entry *entry)
{
	Filter *filter = data;

	if (!filter->drops(filter->data, entry))
		row_add(&filter->kept, entry);
}

/* Gives the plaintext of what is left of a row, which stays as it is. */
static bool filter(Profile *profile, Row *row, EntryTest drops, void *data, Buffer *kept, GError **error)
{
	Filter filter = { drops, data, .kept = { .kind = kind_of(row->id) } };
	bool scanned = profile_scan_row(profile, row, keep_or_drop, &filter, error);

	if (scanned)
		*kept = row_finish(&filter.kept);
	row_writer_clear(&filter.kept);
	return scanned;
}

bool profile_filter_row(Profile *profile, Row *row, EntryTest drops, void *data, GError **error)
{
	Buffer kept = { 0 };

	if (!filter(profile, row, drops, data, &kept, error))
		return false;
	if (kept.len == row->plain.len)
		buffer_clear(&kept);
	else
		profile_set_row(profile, row, kept);
	return true;
}

static bool is_inside(void *sites, const Entry *entry)
{
	return sites_cover(sites, entry->scope.name);
}

static bool is_outside(void *sites, const Entry *entry)
{
	return !is_inside(sites, entry);
}

/* Sets each row's `reach`. */
static void find_reach(Profile *profile, Sites *sites)
{
	Reach least = sites ? REACH_NONE : REACH_ALL;

	/* A site of one label, such as `com`, can reach into any row. */
	if (sites)
		TREE_FOR_EACH(node, sites)
			if (!host_parent(((const Site *)g_tree_node_value(node))->name).data)
				least = REACH_SOME;
	TREE_FOR_EACH(node, profile->rows)
		((Row *)g_tree_node_value(node))->reach = least;
	if (!sites)
		return;
	TREE_FOR_EACH(node, sites) {
		Span name = ((const Site *)g_tree_node_value(node))->name;
		const Row *cookies = profile_row_for(profile, (Scope){ KIND_COOKIES, name.data });
		Reach reach = span_equal(name, host_group(name)) ? REACH_ALL : REACH_SOME;

		for (Kind kind = 0; kind < KIND_COUNT; kind++) {
			Row *row = profile_row_beside(profile, cookies, kind);

			row->reach = MAX(row->reach, reach);
		}
	}
}

static Buffer *add_buffer(GArray *buffers)
{
	return &g_array_index(g_array_set_size(buffers, buffers->len + 1), Buffer, buffers->len - 1);
}

bool profile_write_state(Profile *profile, Sites *sites, Buffer *out, GError **error)
{
	find_reach(profile, sites);

	g_autofree StateText *parts = g_new0(StateText, (size_t)g_tree_nnodes(profile->rows));
	g_autoptr(GArray) filtered = g_array_new(FALSE, TRUE, sizeof(Buffer));
	size_t count = 0, bytes = 0;

	g_array_set_clear_func(filtered, (GDestroyNotify)buffer_clear);
	TREE_FOR_EACH(node, profile->rows) {
		Row *row = g_tree_node_value(node);

		if (row->reach == REACH_NONE)
			continue;

		Buffer *plain = row->reach == REACH_ALL ? &row->plain : add_buffer(filtered);

		if (row->reach == REACH_ALL ? !profile_open_row(profile, row, error)
		                            : !filter(profile, row, is_outside, sites, plain, error))
			return false;
		if (!(parts[count++].kinds[kind_of(row->id)] = row_text(buffer_span(plain))).data)
			return unknown_format(error);
		bytes += plain->len;
	}
	buffer_reserve(out, bytes + 1024);
	export_splice(out, parts, count);
	return true;
}

/* Moves out each row that is to stay after `sites` are dropped. */
static bool keep_others(Profile *profile, Sites *sites, GPtrArray *kept, GError **error)
{
	bool damage_dropped = false;

	find_reach(profile, sites);
	TREE_FOR_EACH(node, profile->rows) {
		Row *row = g_tree_node_value(node);

		damage_dropped |= row->reach == REACH_ALL && !profile_open_row(profile, row, NULL);
	}

	/* Another site's missing row must not pass for an empty one from now on. */
	if (!damage_dropped && !profile_check_rows(profile, error))
		return false;
	TREE_FOR_EACH(node, profile->rows) {
		Row *row = g_tree_node_value(node);

		if (row->reach == REACH_ALL)
			continue;
		if (row->reach == REACH_SOME ? !profile_filter_row(profile, row, is_inside, sites, error)
		                             : !profile_open_row(profile, row, error))
			return false;
		if (!row->plain.len)
			continue;
		g_ptr_array_add(kept, g_memdup2(row, sizeof *row));
		row->plain = row->resealed = (Buffer){ 0 };
	}
	return true;
}

bool profile_drop(Profile *profile, Sites *sites, GError **error)
{
	g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func(row_free);

	if (sites && !keep_others(profile, sites, kept, error))
		return false;
	g_tree_remove_all(profile->rows);
	seal_key_set(profile->key, NULL);
	memset(profile->digest, 0, sizeof profile->digest);
	profile->size = 0;
	profile->replaces_rows = true;
	for (guint i = 0; i < kept->len; i++) {
		Row *old = kept->pdata[i];
		g_autofree char *scope = row_first_scope(buffer_span(&old->plain), kind_of(old->id));

		if (!scope)
			return unknown_format(error);
		profile_set_row(profile, profile_row_for(profile, (Scope){ kind_of(old->id), scope }),
		                old->plain);
		old->plain = (Buffer){ 0 };
	}
	return true;
}

static void seal_row(Profile *profile, Row *row)
{
	g_auto(Buffer) identity = identity_of(profile, NULL, row);

	if (row->plain.len)
		seal_close(profile->key, buffer_span(&identity), buffer_span(&row->plain), &row->resealed);
	toggle(profile->digest, row->sealed);
	toggle(profile->digest, buffer_span(&row->resealed));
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
