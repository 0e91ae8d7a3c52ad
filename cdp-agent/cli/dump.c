/* Writes the stored logins as a file. */
#include "cdp-agent/cli/commands.h"

#include "cdp-agent/cli/desk.h"
#include "cdp-agent/cli/remarks.h"
#include "common/clock.h"
#include "common/file.h"

#include <stdio.h>

static void print_report(const Settings *settings, const Format *format, const Transfer *transfer)
{
	g_autofree char *counts = remarks_count(transfer);

	if (settings->call.json)
		jsonc_print(remarks_report(format, transfer));
	else
		printf("wrote %s to %s\n", counts, settings->output);
}

bool command_dump(void *data, GError **error)
{
	const Settings *settings = data;
	const Format *format = formats_find(settings->format);
	bool to_file = settings->output && strcmp(settings->output, "-") != 0;
	g_auto(Desk) desk = { 0 };
	g_autoptr(Snapshot) stored = NULL;

	if (!format)
		return command_misuse(error, "--format must be one of " FORMAT_NAMES);
	if (!desk_open(&desk, settings, TOKEN_ANY, error) || !(stored = desk_snapshot(&desk, error)))
		return false;

	g_auto(Transfer) transfer = transfer_of(NULL, clock_now_ms());
	g_auto(Buffer) file = { 0 };

	formats_write(format, &file, stored->state, &transfer);
	if (!(to_file ? file_replace(settings->output, buffer_span(&file), error)
	              : file_write_fd(STDOUT_FILENO, "standard output", buffer_span(&file), error)))
		return false;
	remarks_say(&transfer);
	if (to_file)
		print_report(settings, format, &transfer);
	return true;
}
