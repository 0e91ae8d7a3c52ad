/* What every unit test uses. Each file is a Check suite of its own name, and each TEST a case in it:
 *
 *     CK_RUN_SUITE=merge CK_RUN_CASE=stale_tombstone_keeps_newer_value tests/unit/test-lib
 *
 * A program with no test to run counts as skipped. */
#pragma once

#include "lib/buffer.h"
#include "lib/problem.h"

#include <check.h>

/* Defines a test that runs `count` times, with `row` counting from 0. */
#define TEST_TIMES(name, count)                                                                              \
	static void name(int row);                                                                           \
	__attribute__((constructor)) static void register_##name(void)                                       \
	{                                                                                                    \
		static const TTest test = { #name, name, __FILE__, __LINE__ };                               \
		unit_register(&test, (int)(count));                                                          \
	}                                                                                                    \
	static void name(int row)
#define TEST_EACH(name, table) TEST_TIMES(name, G_N_ELEMENTS(table))
#define TEST(name) TEST_TIMES(name, 1)

void unit_register(const TTest *test, int count);

/* A string literal's bytes, NULs included. The second form is for tables. */
#define BYTES(literal) ((Span)BYTES_INIT(literal))
#define BYTES_INIT(literal)                                                                                  \
	{                                                                                                    \
		(literal), sizeof(literal) - 1                                                               \
	}

/* Formats JSON that is written with ' for ". The result lasts as long as the process. */
Span unit_json(const char *format, ...) G_GNUC_PRINTF(1, 2);
#define JSON(text) unit_json("%s", (text))

/* Bytes as a C string with escapes, for messages. The result lasts as long as the process. */
const char *unit_show(Span bytes);

/* A path in a folder that is removed, with the files in it, when the test ends. */
const char *unit_temp_path(const char *name);

/* The same sequence on every run, unless UNIT_SEED names another. */
GRand *unit_rand(void);

/* Like ck_assert_msg(), but it records nothing on success, so it suits long loops. */
#define assert_that(condition, ...)                                                                          \
	do {                                                                                                 \
		if (!(condition))                                                                            \
			ck_abort_msg(__VA_ARGS__);                                                           \
	} while (0)

#define assert_bytes(actual, expected) ck_assert_str_eq(unit_show(actual), unit_show(expected))
#define assert_text(actual, expected) assert_bytes(actual, span_of(expected))

/* That a buffer holds exactly this JSON, written with ' for ". */
#define assert_written(buffer, expected) assert_bytes(buffer_span(buffer), JSON(expected))

#define assert_no_error(error) assert_that(!(error), "unexpected error: %s", (error)->message)

/* That `error` is this problem, and its message contains `words`. */
#define assert_problem(error, problem, words)                                                                \
	ck_assert_msg(g_error_matches(error, PROBLEM, problem) && strstr((error)->message, words),           \
	              "expected %s with \"%s\", not %s: %s", #problem, words,                                \
	              (error) ? problem_info(error)->code : "success", (error) ? (error)->message : "")
