/* Runs the reader over the file that JSON_CONFORMANCE_CASES names, and is skipped without one.
 * Each line is {"name": …, "valid": true or false, "base64": the document}. */
#include "lib/shape.h"
#include "tests/unit/unit.h"

#include <json.h>

#define VARIABLE "JSON_CONFORMANCE_CASES"

/* json-c reads the line, so that the reader has no say in what it is tested on. */
static void check_case(const char *line)
{
	json_object *test = json_tokener_parse(line), *valid, *base64;

	assert_that(json_object_object_get_ex(test, "valid", &valid) &&
	                    json_object_object_get_ex(test, "base64", &base64),
	            "not a case: %s", line);

	gsize len;
	g_autofree guchar *decoded = g_base64_decode(json_object_get_string(base64), &len);
	g_autofree char *document = g_memdup2(decoded, len);
	Span value;
	bool accepted = reader_document((Span){ document, len }, READER_MAX_DEPTH, shape_any, &value, NULL);

	assert_that(accepted == (bool)json_object_get_boolean(valid), "wrongly %s: %s",
	            accepted ? "accepted" : "refused", line);
	json_object_put(test);
}

TEST_TIMES(reader_accepts_exactly_the_valid_documents, g_getenv(VARIABLE) ? 1 : 0)
{
	g_autofree char *text = NULL;
	g_autoptr(GError) error = NULL;

	g_file_get_contents(g_getenv(VARIABLE), &text, NULL, &error);
	assert_no_error(error);

	g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);

	ck_assert_uint_gt(g_strv_length(lines), 0);
	for (char **line = lines; *line; line++)
		check_case(*line);
}
