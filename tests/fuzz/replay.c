/* Runs a target on each file of the corpus that has the program's name. */
#include "tests/fuzz/target.h"
#include "tests/unit/unit.h"

#include <errno.h>

TEST(corpus_breaks_no_promise)
{
	g_autofree char *corpus = g_build_filename(g_getenv("FUZZ_CORPORA") ?: "tests/fuzz/corpus",
	                                           program_invocation_short_name, NULL);
	g_autoptr(GDir) files = g_dir_open(corpus, 0, NULL);
	int count = 0;

	for (const char *name; files && (name = g_dir_read_name(files)); count++) {
		g_autofree char *path = g_build_filename(corpus, name, NULL), *text = NULL;
		gsize len;

		ck_assert(g_file_get_contents(path, &text, &len, NULL));

		/* With no NUL after it, as libFuzzer gives it. */
		g_autofree uint8_t *input = g_memdup2(text, len);

		LLVMFuzzerTestOneInput(input, len);
	}
	ck_assert_msg(count, "%s holds no input", corpus);
}
