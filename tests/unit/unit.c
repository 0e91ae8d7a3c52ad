#include "tests/unit/unit.h"

#include <glib/gstdio.h>
#include <sodium.h>
#include <stdlib.h>

#define EXIT_SKIPPED 77 /* to Automake */
#define TIMEOUT_S 120

static SRunner *runner;
static char *temp_folder;

static Suite *suite_of(const char *file)
{
	static const char *last_file;
	static Suite *suite;

	if (g_strcmp0(file, last_file) == 0)
		return suite;

	g_autofree char *name = g_path_get_basename(file);

	*strrchr(name, '.') = '\0';
	last_file = file;
	suite = suite_create(g_intern_string(name));
	if (!runner)
		runner = srunner_create(NULL);
	srunner_add_suite(runner, suite);
	return suite;
}

static void remove_temp_folder(void)
{
	if (!temp_folder)
		return;

	g_autoptr(GDir) folder = g_dir_open(temp_folder, 0, NULL);

	for (const char *name; (name = g_dir_read_name(folder));)
		g_remove(unit_temp_path(name));
	g_rmdir(temp_folder);
	g_clear_pointer(&temp_folder, g_free);
}

void unit_register(const TTest *test, int count)
{
	if (!count)
		return;

	TCase *tcase = tcase_create(test->name);

	tcase_set_timeout(tcase, TIMEOUT_S);
	tcase_add_checked_fixture(tcase, NULL, remove_temp_folder);
	tcase_add_loop_test(tcase, test, 0, count);
	suite_add_tcase(suite_of(test->file), tcase);
}

Span unit_json(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	return span_of(g_intern_string(g_strdelimit(text, "'", '"')));
}

const char *unit_show(Span bytes)
{
	if (!bytes.data)
		return "(absent)";

	g_autoptr(GString) shown = g_string_new(NULL);

	for (size_t i = 0; i < bytes.len; i++) {
		if (g_ascii_isprint(bytes.data[i]) && bytes.data[i] != '\\')
			g_string_append_c(shown, bytes.data[i]);
		else
			g_string_append_printf(shown, "\\x%02x", (guchar)bytes.data[i]);
	}
	return g_intern_string(shown->str);
}

const char *unit_temp_path(const char *name)
{
	if (!temp_folder)
		temp_folder = g_dir_make_tmp("authstate-unit.XXXXXX", NULL);
	ck_assert_ptr_nonnull(temp_folder);

	g_autofree char *path = g_build_filename(temp_folder, name, NULL);

	return g_intern_string(path);
}

GRand *unit_rand(void)
{
	const char *seed = g_getenv("UNIT_SEED");

	return g_rand_new_with_seed(seed ? (guint32)g_ascii_strtoull(seed, NULL, 10) : 1);
}

int main(void)
{
	if (!runner)
		return EXIT_SKIPPED;
	if (sodium_init() < 0)
		return EXIT_FAILURE;
	srunner_run_all(runner, CK_ENV);

	int run = srunner_ntests_run(runner), failed = srunner_ntests_failed(runner);

	srunner_free(runner);
	return failed ? EXIT_FAILURE : run ? EXIT_SUCCESS : EXIT_SKIPPED;
}
