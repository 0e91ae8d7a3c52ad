#include "tests/unit/unit.h"

TEST(every_problem_has_a_status_and_a_code_of_its_own)
{
	for (Problem problem = 0; problem < PROBLEM_COUNT; problem++) {
		g_autoptr(GError) error = NULL;

		ck_assert(!problem_set(&error, problem, "number %d", problem));
		ck_assert_int_ge(problem_info(error)->status, 400);
		ck_assert_int_eq(problem_from_code(problem_info(error)->code), problem);
	}
}

TEST(anything_unknown_is_internal)
{
	g_autoptr(GError) error = g_error_new_literal(G_FILE_ERROR, G_FILE_ERROR_NOENT, "gone");

	ck_assert_str_eq(problem_info(error)->code, "internal");
	ck_assert_int_eq(problem_from_code("from_a_later_version"), PROBLEM_INTERNAL);
	ck_assert_int_eq(problem_from_code(NULL), PROBLEM_INTERNAL);
}

TEST(quoted_text_is_printable_and_short)
{
	g_autofree char *long_text = g_strnfill(1000, 'x');
	g_autofree char *cut = problem_quote(span_of(long_text)),
			*cleaned = problem_quote(BYTES("a\n\x1b\xff\0z"));

	ck_assert_str_eq(cleaned, "a??\uFFFD\uFFFDz");
	ck_assert(strlen(cut) == 123 && g_str_has_suffix(cut, "x..."));
}
