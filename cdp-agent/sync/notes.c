#include "cdp-agent/sync/notes.h"

#include "common/command.h"

#define MAX_NOTES 1000
#define MAX_NAME_BYTES 256
#define MAX_SAID 20

static const struct {
	const char *reason, *meaning;
} meanings[] = {
	{ NOTE_REFUSED, "the browser did not accept it; it stays in the store" },
	{ NOTE_LEFTOVER,
	  "was in the browser already, and is not uploaded; --adopt uploads it and --wipe deletes it" },
	{ NOTE_EVICTED, "the browser dropped it at its limit of cookies; it stays in the store" },
	{ NOTE_NOT_UTF8, "is not UTF-8, so the browser cannot hand it over" },
	{ NOTE_UNREADABLE, "cannot be reached in the browser; what is stored for it stays" },
	{ NOTE_TOO_LARGE, "is over --indexed-db-max or one of the service's limits, and was not saved" },
	{ NOTE_NOT_EXTRACTABLE,
	  "has records, such as a non-extractable key, that cannot leave the browser; the rest is carried" },
	{ NOTE_ECHO,
	  "a page answers each change to it with another, so other runs' changes are not applied there" },
	{ "newer_value", "another run has stored a newer value, which stays" },
	{ "deleted", "another run has deleted it" },
	{ "site_cleared", "its site was cleared meanwhile" },
	{ "site_not_allowed", "is outside the sites that this run is limited to, and was not saved" },
};

static void add(State *notes, Scope scope, Span name, Span reason)
{
	Entry note = { .scope = scope, .name = name, .value = reason };

	if (name.len > MAX_NAME_BYTES)
		note.name.len =
			(size_t)(g_utf8_find_prev_char(name.data, name.data + MAX_NAME_BYTES) - name.data);
	if (state_count(notes) < MAX_NOTES || state_find(notes, &note))
		state_put(notes, &note);
}

void notes_add(State *notes, const Entry *key, const char *reason)
{
	add(notes, key->scope, key->name.len ? key_label(key) : span_of(""), span_of(reason));
}

void notes_add_all(State *notes, const State *more)
{
	STATE_FOR_EACH(note, more)
		add(notes, note->scope, note->name, note->value);
}

void notes_withdraw_unreadable(State *notes, Scope origin)
{
	const Entry *note = state_find(notes, &(Entry){ .scope = origin });

	if (note && span_is(note->value, NOTE_UNREADABLE))
		state_remove(notes, note);
}

json_object *notes_to_json(const State *notes)
{
	json_object *list = json_object_new_array();

	STATE_FOR_EACH(note, notes)
		json_object_array_add(
			list,
			jsonc_object("kind", jsonc_string(kinds[note->scope.kind].member), "scope",
		                     jsonc_string(note->scope.name), "name",
		                     span_is(note->value, NOTE_UNREADABLE) ? NULL : jsonc_text(note->name),
		                     "reason", jsonc_text(note->value), NULL));
	return list;
}

static bool read_note(Reader *reader, void *notes, GError **error)
{
	Span note = reader_take(reader);
	g_autofree char *reason = json_dup(json_get(note, "reason"));
	g_auto(Buffer) name = { 0 };
	g_auto(Key) key = { 0 };
	Kind kind = 0;

	while (kind < KIND_COUNT && !json_is(json_get(note, "kind"), kinds[kind].member))
		kind++;
	if (kind == KIND_COUNT || !label_is_valid(reason) ||
	    !key_set_scope(&key, kind, json_get(note, "scope"), NULL))
		return shape_expected(error, "an object with a kind, a scope and a reason");
	add(notes, key.entry.scope, json_text(json_get(note, "name"), &name), span_of(reason));
	return true;
}

bool notes_read(Reader *reader, void *target, GError **error)
{
	return shape_read_array(reader, read_note, *(State **)target, error);
}

static const char *meaning_of(Span reason)
{
	for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
		if (span_is(reason, meanings[i].reason))
			return meanings[i].meaning;
	return "was not applied";
}

void notes_say(const State *notes)
{
	size_t said = 0;

	STATE_FOR_EACH(note, notes) {
		g_autofree char *name = problem_quote(note->name), *reason = problem_quote(note->value);

		if (said++ == MAX_SAID) {
			command_say("skipped %zu more; --json lists them", state_count(notes) - MAX_SAID);
			return;
		}
		if (span_is(note->value, NOTE_UNREADABLE))
			command_say("skipped %s (%s): %s", note->scope.name, reason, meaning_of(note->value));
		else
			command_say("skipped %s '%s' of %s (%s): %s",
			            note->scope.kind == KIND_COOKIES      ? "cookie"
			            : note->scope.kind == KIND_INDEXED_DB ? "database"
			                                                  : "key",
			            name, note->scope.name, reason, meaning_of(note->value));
	}
}
