#include "fcgi/row.h"

void row_pack(Buffer *out, const State *state)
{
	if (!state_count(state))
		return;
	buffer_add_number(out, KIND_COUNT);
	for (Kind kind = 0; kind < KIND_COUNT; kind++) {
		g_auto(Buffer) json = { 0 };

		export_write_kind(&json, kind, state);
		buffer_add_field(out, buffer_span(&json));
	}
	STATE_FOR_EACH(entry, state)
		buffer_add_number(out, entry->ms);
}

/* Leaves the times in `plain`. */
static bool take_text(Span *plain, StateText *text)
{
	gint64 count = plain->len ? span_take_number(plain) : 0;

	*text = (StateText){ 0 };
	for (gint64 kind = 0; kind < MIN(count, KIND_COUNT); kind++)
		text->kinds[kind] = span_take_field(plain);
	return plain->data && count <= KIND_COUNT;
}

bool row_text(Span plain, StateText *text)
{
	return take_text(&plain, text);
}

State *row_unpack(Span plain)
{
	g_autoptr(State) state = state_new_view();
	StateText text;

	if (!take_text(&plain, &text))
		return NULL;
	for (Kind kind = 0; kind < KIND_COUNT; kind++) {
		Reader reader = reader_of(text.kinds[kind]);

		if (text.kinds[kind].len &&
		    (!export_read_kind(&reader, kind, state, NULL) || !reader_finish(&reader, NULL)))
			return NULL;
	}
	STATE_FOR_EACH(entry, state)
		((Entry *)entry)->ms = span_take_number(&plain);
	return plain.data && !plain.len ? g_steal_pointer(&state) : NULL;
}
