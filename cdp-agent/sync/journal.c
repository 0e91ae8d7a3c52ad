#include "cdp-agent/sync/journal.h"

#include "cdp-agent/sync/cookie.h"
#include "cdp-agent/sync/notes.h"

static void write_export(Buffer *out, const char *member, const Export *export)
{
	json_encode_name(out, member);
	export_write(out, export);
}

static void write_flag(Buffer *out, const char *member, bool flag)
{
	json_encode_name(out, member);
	buffer_add_text(out, flag ? "true" : "false");
}

static void list_tombstones(Export *export, const State *from, const State *to)
{
	STATE_FOR_EACH(entry, from) {
		if (state_find(to, entry))
			continue;
		state_put_key(export->tombstones, entry, 0);
		state_add_scope(export->observed, entry->scope);
	}
}

/* A view of the entries in the areas that a mirror has met. */
static State *met_part(const State *state, const Mirror *mirror)
{
	State *part = state_new_view();

	STATE_FOR_EACH_SCOPE(scope, state)
		if (mirror_has_met(mirror, *scope))
			STATE_FOR_EACH_IN(entry, state, *scope)
				state_put(part, entry);
	return part;
}

/* A mirror's states are mostly that part of the base, so only what differs is written. What has been cleared
 * is left out at once, though the mirror forgets it only at the next read. */
static void write_difference(Buffer *out, const char *member, const State *from, const State *to,
                             const Mirror *mirror, const Ledger *ledger)
{
	g_auto(Export) export = export_of(state_new_view());

	STATE_FOR_EACH(entry, to) {
		const Entry *old = from ? state_find(from, entry) : NULL;

		if (!(old && span_equal(old->value, entry->value)) &&
		    !ledger_wiped_since(ledger, mirror->wipes, entry->scope))
			state_put(export.entries, entry);
	}
	if (from)
		list_tombstones(&export, from, to);
	write_export(out, member, &export);
}

/* Makes `*state` a copy of `from` with the export's changes. */
static void apply_difference(State **state, const State *from, const Export *export, gint64 saved_ms)
{
	g_autoptr(GArray) changes = merge_list_changes(from, export);

	state_replace(state, state_copy(from));
	ARRAY_FOR_EACH(Change, change, changes)
		merge_apply(*state, change, true, saved_ms);
}

static void write_state(Buffer *out, const Ledger *ledger, gint64 now_ms)
{
	g_auto(Export) export = export_of(state_new_view());

	STATE_FOR_EACH(entry, ledger->state)
		if (!cookie_has_expired(entry, now_ms) ||
		    !entry_equal(state_find(ledger->base, entry), entry))
			state_put(export.entries, entry);
	list_tombstones(&export, ledger->base, ledger->state);
	ages_from_times(export.ages, export.entries, now_ms);
	write_export(out, "state", &export);
}

static void write_mirror(Buffer *out, const Mirror *mirror, const Ledger *ledger)
{
	if (mirror->is_fleeting)
		return;

	g_autoptr(State) base = met_part(ledger->base, mirror);

	buffer_add_comma(out);
	buffer_add_char(out, '{');
	json_encode_text_member(out, "context", mirror->context);
	json_encode_text_member(out, "instance", mirror->fingerprint.instance);
	json_encode_text_member(out, "network_service", mirror->fingerprint.cookies);
	json_encode_text_member(out, "storage_service", mirror->fingerprint.storage);
	write_flag(out, "jar_met", mirror->jar_met);
	write_flag(out, "reused", mirror->reused);
	json_encode_count_member(out, "wipes_before", mirror->wipes_before);
	json_encode_count_member(out, "wipes", mirror->wipes);
	write_export(out, "met", &(Export){ .observed = mirror->met });
	write_export(out, "due", &(Export){ .observed = mirror->due });
	write_difference(out, "offered", NULL, mirror->offered, mirror, ledger);
	write_export(out, "aliases", &(Export){ .entries = mirror->aliases });
	write_difference(out, "given", base, mirror->given, mirror, ledger);
	write_difference(out, "seen", mirror->given, mirror->seen, mirror, ledger);
	buffer_add_char(out, '}');
}

static void write_ledger(Buffer *out, const Ledger *ledger, gint64 now_ms)
{
	g_autoptr(State) deleted = state_new();

	stamp_write(out, &ledger->stamp);
	json_encode_count_member(out, "base_version", ledger->stamp.version);
	json_encode_count_member(out, "synced_at_ms", ledger->synced_ms);
	json_encode_text_member(out, "etag", ledger->etag);
	write_flag(out, "read_only", ledger->read_only);
	write_state(out, ledger, now_ms);
	write_export(out, "base_state", &(Export){ .entries = ledger->base });
	ages_from_times(deleted, ledger->deleted, now_ms);
	write_export(out, "deleted", &(Export){ .ages = deleted });
	write_export(out, "set_aside", &(Export){ .entries = ledger->aside });
	json_encode_count_member(out, "wipes", ledger->wipes);
	json_encode_count_member(out, "all_wiped_at", ledger->all_wiped_at);
	sites_write_versions(out, "sites_wiped_at", ledger->sites_wiped_at);
	if (ledger->flight) {
		json_encode_name(out, "flight");
		ledger_write_flight(ledger, out, NULL, now_ms);
	}
}

void journal_write(Buffer *out, const Work *work, gint64 now_ms)
{
	g_autoptr(json_object) notes = notes_to_json(work->notes);

	buffer_add_char(out, '{');
	json_encode_count_member(out, "saved_at_ms", now_ms);
	write_ledger(out, &work->ledger, now_ms);
	write_flag(out, "carries_session_storage", work->session_storage);
	json_encode_name(out, "skipped");
	buffer_add(out, jsonc_span(notes));
	buffer_add_text(out, ",\"mirrors\":[");
	for (guint i = 0; i < work->mirrors->len; i++)
		write_mirror(out, work->mirrors->pdata[i], &work->ledger);
	buffer_add_text(out, "]}\n");
}

/* The target is a `State *`, which is replaced by the export's scopes. */
static bool read_scopes(Reader *reader, void *target, GError **error)
{
	g_auto(Export) export = export_of(state_new_view());

	if (!export_read(reader, &export, error))
		return false;
	state_replace(target, g_steal_pointer(&export.observed));
	return true;
}

static bool read_print(Reader *reader, void *target, GError **error)
{
	const size_t size = sizeof(((Fingerprint *)NULL)->instance);
	g_autofree char *text = json_dup(reader_take(reader));

	return (text && g_strlcpy(target, text, size) < size) || shape_expected(error, "a short string");
}

typedef struct {
	Mirror mirror;
	char context[sizeof(((Fingerprint *)NULL)->instance)];
	Export given, seen;
} MirrorParts;

static bool read_mirror(Reader *reader, void *target, GError **error)
{
	static const Field fields[] = {
		{ "context", read_print, offsetof(MirrorParts, context), true },
		{ "instance", read_print, offsetof(Mirror, fingerprint.instance), true },
		{ "network_service", read_print, offsetof(Mirror, fingerprint.cookies), true },
		{ "storage_service", read_print, offsetof(Mirror, fingerprint.storage), true },
		{ "jar_met", shape_boolean, offsetof(Mirror, jar_met), true },
		{ "reused", shape_boolean, offsetof(Mirror, reused), true },
		{ "wipes_before", shape_count, offsetof(Mirror, wipes_before), true },
		{ "wipes", shape_count, offsetof(Mirror, wipes), true },
		{ "met", read_scopes, offsetof(Mirror, met), true },
		{ "due", read_scopes, offsetof(Mirror, due), true },
		{ "offered", export_read_entries, offsetof(Mirror, offered), true },
		{ "aliases", export_read_entries, offsetof(Mirror, aliases), true },
		{ "given", export_read, offsetof(MirrorParts, given), true },
		{ "seen", export_read, offsetof(MirrorParts, seen), true },
		{ 0 },
	};
	Work *work = target;
	MirrorParts parts = { { .offered = state_new(), .aliases = state_new() },
		              .given = export_of(state_new_view()),
		              .seen = export_of(state_new_view()) };
	bool read = shape_read(reader, fields, UNKNOWN_IGNORED, &parts, error);
	g_autoptr(State) base = read ? met_part(work->ledger.base, &parts.mirror) : state_new();

	apply_difference(&parts.mirror.given, base, &parts.given, 0);
	apply_difference(&parts.mirror.seen, parts.mirror.given, &parts.seen, 0);
	export_clear(&parts.given);
	export_clear(&parts.seen);
	parts.mirror.context = g_strdup(parts.context);
	g_ptr_array_add(work->mirrors, g_memdup2(&parts.mirror, sizeof parts.mirror));
	return read;
}

static bool read_mirrors(Reader *reader, void *work, GError **error)
{
	return shape_read_array(reader, read_mirror, work, error);
}

static bool read_flight(Reader *reader, void *target, GError **error)
{
	Commit **flight = target;

	g_clear_pointer(flight, commit_free);
	*flight = commit_new();
	return commit_read(reader, *flight, error);
}

/* What cannot go straight into the Work. */
typedef struct {
	Ledger ledger;
	Stamp stamp;
	State *notes;
	Export state, deleted;
	Span mirrors;
	bool session_storage;
} Parts;

#define IN_LEDGER(member) offsetof(Parts, ledger.member)

static bool read_parts(Reader *reader, void *target, GError **error)
{
	static const Field fields[] = {
		STAMP_FIELDS(offsetof(Parts, stamp)),
		{ "base_version", shape_count, offsetof(Parts, stamp.version), false },
		{ "synced_at_ms", shape_count, IN_LEDGER(synced_ms), false },
		{ "etag", shape_label, IN_LEDGER(etag), false },
		{ "read_only", shape_boolean, IN_LEDGER(read_only), false },
		{ "state", export_read, offsetof(Parts, state), true },
		{ "base_state", snapshot_read_state, IN_LEDGER(base), false },
		{ "deleted", export_read, offsetof(Parts, deleted), false },
		{ "set_aside", export_read_entries, IN_LEDGER(aside), false },
		{ "wipes", shape_count, IN_LEDGER(wipes), false },
		{ "all_wiped_at", shape_count, IN_LEDGER(all_wiped_at), false },
		{ "sites_wiped_at", sites_read_versions, IN_LEDGER(sites_wiped_at), false },
		{ "flight", read_flight, IN_LEDGER(flight), false },
		{ "skipped", notes_read, offsetof(Parts, notes), false },
		{ "carries_session_storage", shape_boolean, offsetof(Parts, session_storage), false },
		{ "mirrors", shape_any, offsetof(Parts, mirrors), false },
		{ 0 },
	};

	return shape_read(reader, fields, UNKNOWN_IGNORED, target, error);
}

/* A file that names its base version has moved on from base.json, but is still the same person's. */
static bool take_stamp(Ledger *ledger, Stamp *stamp, GError **error)
{
	OwnerPart part = owner_conflict(&ledger->stamp.owner, &stamp->owner);

	if (part != OWNER_PARTS)
		return problem_set(error, PROBLEM_FORBIDDEN, "it belongs to another %s than base.json does",
		                   owner_parts[part].word);
	if (stamp->version < 0) {
		owner_fill(&ledger->stamp.owner, &stamp->owner);
		return ledger->synced_ms || problem_set(error, PROBLEM_INVALID_BODY,
		                                        "it has no base_version, and there is no base.json");
	}
	owner_fill(&stamp->owner, &ledger->stamp.owner);
	stamp_clear(&ledger->stamp);
	ledger->stamp = *stamp;
	*stamp = (Stamp){ 0 };
	return true;
}

static bool take_parts(Work *work, Parts *parts, gint64 saved_ms, GError **error)
{
	Ledger *ledger = &work->ledger;

	if (!take_stamp(ledger, &parts->stamp, error))
		return false;
	ledger->synced_ms = ledger->synced_ms ? ledger->synced_ms : saved_ms;
	apply_difference(&ledger->state, ledger->base, &parts->state, saved_ms);
	STATE_FOR_EACH(age, parts->deleted.ages)
		state_put_key(ledger->deleted, age, MAX(saved_ms - age->ms, 1));
	if (ledger->flight) {
		times_from_ages(ledger->flight->export.entries, ledger->flight->export.ages, saved_ms);
		ledger->flight_was_sent = true;
	}
	if (!parts->mirrors.data ||
	    reader_document(parts->mirrors, READER_MAX_DEPTH, read_mirrors, work, error))
		return true;
	g_prefix_error(error, "in /mirrors, ");
	return false;
}

bool journal_read(Span json, gint64 saved_ms, Work *work, GError **error)
{
	Parts parts = { work->ledger,
		        { .version = -1 },
		        work->notes,
		        export_of(state_new_view()),
		        export_of(state_new_view()),
		        SPAN_NONE,
		        false };
	bool read = reader_document(json, READER_MAX_DEPTH, read_parts, &parts, error);

	work->ledger = parts.ledger;
	work->session_storage = parts.session_storage;
	read = read && take_parts(work, &parts, saved_ms, error);
	stamp_clear(&parts.stamp);
	export_clear(&parts.state);
	export_clear(&parts.deleted);
	return read;
}

gint64 journal_saved_ms(Span json, gint64 otherwise)
{
	gint64 saved_ms;

	return json_count(json_get(json, "saved_at_ms"), &saved_ms) ? saved_ms : otherwise;
}
