#include "fcgi/request_log.h"

#include "common/file.h"

#include <time.h>

static void add_time(Buffer *line, gint64 ms)
{
	struct tm utc = { 0 };

	gmtime_r(&(time_t){ ms / 1000 }, &utc);
	buffer_printf(line, "\"time\":\"%d-%02d-%02dT%02d:%02d:%02d.%03dZ\"", utc.tm_year + 1900,
	              utc.tm_mon + 1, utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec, (int)(ms % 1000));
}

void request_log(const Request *request, const char *route, const Served *served)
{
	g_auto(Buffer) line = { 0 };

	buffer_reserve(&line, 512);
	buffer_add_char(&line, '{');
	add_time(&line, request->received_ms);
	json_encode_text_member(&line, "request_id", request_id(request));
	json_encode_text_member(&line, "route", route);
	json_encode_count_member(&line, "status", request->status);
	json_encode_text_member(&line, "outcome", served->error ? problem_info(served->error)->code : "ok");

	/* A name that was refused could be anything, a secret in the wrong header included. */
	if (!g_error_matches(served->error, PROBLEM, PROBLEM_INVALID_IDENTITY))
		owner_write(&line, &request->caller.owner);
	json_encode_text_member(&line, "run_id", request->caller.run_id);
	json_encode_count_member(&line, "duration_us", served->duration_us);
	json_encode_count_member(&line, "received_bytes", (gint64)served->received_bytes);
	json_encode_count_member(&line, "sent_bytes", (gint64)served->sent_bytes);

	/* The message of a 4xx can name a host or a key. */
	if (served->error && request->status >= 500) {
		g_autofree char *reason = g_utf8_make_valid(served->error->message, -1);

		json_encode_text_member(&line, "error", g_strchomp(reason));
	}
	buffer_add_text(&line, "}\n");
	file_write_fd(STDERR_FILENO, "the log", buffer_span(&line), NULL);
}
