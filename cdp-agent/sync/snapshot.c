#include "cdp-agent/sync/snapshot.h"

#include "cdp-agent/sync/notes.h"
#include "lib/api.h"

void stamp_clear(Stamp *stamp)
{
	owner_clear(&stamp->owner);
	g_clear_pointer(&stamp->cleared_sites, g_tree_unref);
	g_clear_pointer(&stamp->sites, g_tree_unref);
}

void stamp_write(Buffer *out, const Stamp *stamp)
{
	owner_write(out, &stamp->owner);
	if (stamp->cleared_at_version)
		json_encode_count_member(out, "cleared_at_version", stamp->cleared_at_version);
	sites_write_versions(out, "cleared_sites", stamp->cleared_sites);
	sites_write_names(out, "sites", stamp->sites);
}

bool snapshot_read_state(Reader *reader, void *target, GError **error)
{
	state_replace(target, state_new());
	return export_read_entries(reader, target, error);
}

static bool read_schema_version(Reader *reader, void *unused, GError **error)
{
	return json_number(reader_take(reader), 0) == API_SCHEMA_VERSION ||
	       shape_expected(error, G_STRINGIFY(API_SCHEMA_VERSION) "; upgrade cdp-agent");
}

static bool read_skip(Reader *reader, void *notes, GError **error)
{
	Span skip = reader_take(reader);
	g_autofree char *reason = json_dup(json_get(skip, "reason"));
	Reader key_reader = reader_of(json_get(skip, "key"));
	g_auto(Key) key = { 0 };

	for (Kind kind = 0; reason && kind < KIND_COUNT; kind++)
		if (json_is(json_get(skip, "kind"), kinds[kind].member) &&
		    key_read(&key_reader, kind, KEY_ALONE, &key, NULL))
			notes_add(notes, &key.entry, reason);
	return true;
}

static bool read_skipped(Reader *reader, void *target, GError **error)
{
	return shape_read_array(reader, read_skip, *(State **)target, error);
}

static bool read_snapshot(Reader *reader, void *target, GError **error)
{
	static const Field fields[] = {
		STAMP_FIELDS(offsetof(Snapshot, stamp)),
		{ "version", shape_count, offsetof(Snapshot, stamp.version), true },
		{ "schema_version", read_schema_version, 0, false },
		{ "state", snapshot_read_state, offsetof(Snapshot, state), false },
		{ "skipped", read_skipped, offsetof(Snapshot, skipped), false },
		{ 0 },
	};

	return shape_read(reader, fields, UNKNOWN_IGNORED, target, error);
}

Snapshot *snapshot_parse(Span json, GError **error)
{
	g_autoptr(Snapshot) snapshot = g_new0(Snapshot, 1);

	snapshot->skipped = state_new();
	return reader_document(json, READER_MAX_DEPTH, read_snapshot, snapshot, error)
	               ? g_steal_pointer(&snapshot)
	               : NULL;
}

void snapshot_free(Snapshot *snapshot)
{
	stamp_clear(&snapshot->stamp);
	state_free(snapshot->state);
	state_free(snapshot->skipped);
	g_free(snapshot->etag);
	g_free(snapshot);
}

void snapshot_narrow(Snapshot *snapshot, Sites *limit)
{
	if (!limit)
		return;

	g_autoptr(Sites) before = snapshot->stamp.sites;

	snapshot->stamp.sites = sites_within(before, limit);
	sites_keep_in(limit, snapshot->state);

	g_autoptr(Sites) cleared = snapshot->stamp.cleared_sites;

	snapshot->stamp.cleared_sites = cleared ? sites_within(cleared, limit) : NULL;
}

void snapshot_write(Buffer *out, const Snapshot *snapshot)
{
	buffer_add_char(out, '{');
	stamp_write(out, &snapshot->stamp);
	json_encode_count_member(out, "version", snapshot->stamp.version);
	json_encode_count_member(out, "schema_version", API_SCHEMA_VERSION);
	json_encode_name(out, "state");
	export_write(out, &(Export){ .entries = snapshot->state });
	buffer_add_text(out, "}\n");
}
