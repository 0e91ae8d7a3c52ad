#include "cdp-agent/formats/native.h"

#include "cdp-agent/formats/dialects.h"
#include "lib/export.h"

/* A cookie that needs no mending keeps its own text, and so the members that only its writer knows. */
static void take_cookie(const Entry *cookie, Transfer *transfer)
{
	g_auto(Draft) draft = { 0 };

	if (!dialects_draft_stored(cookie, &draft, transfer))
		return;
	if (draft.mended)
		dialects_put(&draft, transfer);
	else
		transfer_put(transfer, cookie);
}

bool native_read(Reader *reader, void *transfer, GError **error)
{
	static const Field wrapper[] = { { "state", export_read_entries, 0, true }, { 0 } };
	g_autoptr(State) state = state_new_view();
	bool wrapped = json_get(span_between(reader->at, reader->end), wrapper->name).data;

	if (!(wrapped ? shape_read(reader, wrapper, UNKNOWN_IGNORED, &state, error)
	              : export_read_entries(reader, &state, error)))
		return false;
	STATE_FOR_EACH(entry, state) {
		if (entry->scope.kind == KIND_COOKIES)
			take_cookie(entry, transfer);
		else
			transfer_put(transfer, entry);
	}
	return true;
}

void native_write(Buffer *out, const State *state, Transfer *transfer)
{
	state_replace(&transfer->state, state_copy(state));
	export_write(out, &(Export){ .entries = transfer->state });
}
