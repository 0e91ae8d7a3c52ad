/* What can go wrong, as GError codes. Each has the HTTP status and the stable name that the API gives it. */
#pragma once

#include "lib/span.h"

#define PROBLEM (problem_quark())

typedef enum {
	PROBLEM_INTERNAL,
	PROBLEM_INVALID_JSON,
	PROBLEM_TOO_DEEP,
	PROBLEM_INVALID_BODY,
	PROBLEM_INVALID_IDENTITY,
	PROBLEM_INVALID_QUERY,
	PROBLEM_BAD_REQUEST,
	PROBLEM_UNAUTHORIZED,
	PROBLEM_FORBIDDEN,
	PROBLEM_READ_ONLY,
	PROBLEM_NOT_FOUND,
	PROBLEM_METHOD_NOT_ALLOWED,
	PROBLEM_CLEARED,
	PROBLEM_BASE_AHEAD,
	PROBLEM_REQUEST_TOO_LARGE,
	PROBLEM_HOST_TOO_LARGE,
	PROBLEM_PROFILE_TOO_LARGE,
	PROBLEM_UNREADABLE_STATE,
	PROBLEM_DATABASE_UNAVAILABLE,
	PROBLEM_SERVICE_UNAVAILABLE,
	PROBLEM_COUNT
} Problem;

typedef struct {
	int status;
	const char *code;
} ProblemInfo;

GQuark problem_quark(void);

/* An error from another domain is PROBLEM_INTERNAL. */
const ProblemInfo *problem_info(const GError *error);

/* An unknown name is PROBLEM_INTERNAL. */
Problem problem_from_code(const char *code);

/* Sets `error` and returns false. */
bool problem_set(GError **error, Problem problem, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Someone's text, made safe to put in a message: valid UTF-8, no control characters, and short. */
char *problem_quote(Span text);
