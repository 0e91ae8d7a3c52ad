#include "lib/problem.h"

#define QUOTE_MAX_BYTES 120

static const ProblemInfo problems[PROBLEM_COUNT] = {
	[PROBLEM_INTERNAL] = { 500, "internal" },
	[PROBLEM_INVALID_JSON] = { 400, "invalid_json" },
	[PROBLEM_TOO_DEEP] = { 400, "too_deep" },
	[PROBLEM_INVALID_BODY] = { 400, "invalid_body" },
	[PROBLEM_INVALID_IDENTITY] = { 400, "invalid_identity" },
	[PROBLEM_INVALID_QUERY] = { 400, "invalid_query" },
	[PROBLEM_BAD_REQUEST] = { 400, "bad_request" },
	[PROBLEM_UNAUTHORIZED] = { 401, "unauthorized" },
	[PROBLEM_FORBIDDEN] = { 403, "forbidden" },
	[PROBLEM_READ_ONLY] = { 403, "read_only" },
	[PROBLEM_NOT_FOUND] = { 404, "not_found" },
	[PROBLEM_METHOD_NOT_ALLOWED] = { 405, "method_not_allowed" },
	[PROBLEM_CLEARED] = { 409, "cleared" },
	[PROBLEM_BASE_AHEAD] = { 409, "base_ahead" },
	[PROBLEM_REQUEST_TOO_LARGE] = { 413, "request_too_large" },
	[PROBLEM_HOST_TOO_LARGE] = { 413, "host_too_large" },
	[PROBLEM_PROFILE_TOO_LARGE] = { 413, "profile_too_large" },
	[PROBLEM_UNREADABLE_STATE] = { 500, "unreadable_state" },
	[PROBLEM_DATABASE_UNAVAILABLE] = { 503, "database_unavailable" },
	[PROBLEM_SERVICE_UNAVAILABLE] = { 503, "service_unavailable" },
};

G_DEFINE_QUARK(authstate_problem, problem)

const ProblemInfo *problem_info(const GError *error)
{
	return &problems[error->domain == PROBLEM ? error->code : PROBLEM_INTERNAL];
}

Problem problem_from_code(const char *code)
{
	for (Problem problem = 0; problem < PROBLEM_COUNT; problem++)
		if (g_strcmp0(problems[problem].code, code) == 0)
			return problem;
	return PROBLEM_INTERNAL;
}

bool problem_set(GError **error, Problem problem, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_propagate_error(error, g_error_new_valist(PROBLEM, problem, format, args));
	va_end(args);
	return false;
}

char *problem_quote(Span text)
{
	g_autofree char *valid =
		g_utf8_make_valid(text.len ? text.data : "", (gssize)MIN(text.len, QUOTE_MAX_BYTES));
	GString *quoted = g_string_new(NULL);

	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);

		g_string_append_unichar(quoted, g_unichar_iscntrl(c) ? '?' : c);
	}
	if (text.len > QUOTE_MAX_BYTES)
		g_string_append(quoted, "...");
	return g_string_free(quoted, FALSE);
}
