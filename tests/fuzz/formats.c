/* Any bytes as a login file: what is taken from it can be committed, and each format's dump of it reads back.
 */
#include "cdp-agent/formats/formats.h"
#include "lib/export.h"
#include "tests/fuzz/target.h"

/* So early that no expiry passes by being rounded down to a whole second. */
#define NOW_MS 500

static void check_commit(const State *state)
{
	g_autoptr(State) again = state_new();
	g_auto(Buffer) json = { 0 };

	export_write(&json, &(Export){ .entries = (State *)state });
	g_assert(reader_document(buffer_span(&json), READER_MAX_DEPTH, export_read_entries, &again, NULL));
	g_assert(state_count(again) == state_count(state));
	STATE_FOR_EACH(entry, state)
		g_assert(entry_equal(entry, state_find(again, entry)));
}

static void check_dump(const Format *format, const State *state)
{
	g_auto(Transfer) written = transfer_of(NULL, NOW_MS), read = transfer_of(NULL, NOW_MS);
	g_autoptr(GError) error = NULL;
	g_auto(Buffer) file = { 0 };

	formats_write(format, &file, state, &written);
	g_assert(g_utf8_validate_len(file.data, file.len, NULL));
	if (formats_read(buffer_span(&file), &read, &error) != format) {
		/* Playwright's format has a database one level deeper than ours. */
		g_assert(g_error_matches(error, PROBLEM, PROBLEM_TOO_DEEP));
		return;
	}
	g_assert(state_count(read.state) <= state_count(written.state));
	g_assert(!state_count(read.state) == !state_count(written.state));
	ARRAY_FOR_EACH(const Remark, remark, read.remarks)
		g_assert(reasons[remark->reason].kept || remark->reason == REASON_REPEATED);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_auto(Transfer) transfer = transfer_of(NULL, NOW_MS);
	g_autoptr(GError) error = NULL;

	if (!formats_read((Span){ (const char *)data, size }, &transfer, &error)) {
		g_assert(g_utf8_validate(error->message, -1, NULL));
		return 0;
	}
	check_commit(transfer.state);
	for (const Format *format = formats; format->name; format++)
		check_dump(format, transfer.state);
	return 0;
}
