#include "lib/shape.h"
#include "tests/unit/unit.h"

typedef struct {
	gint64 count, last_item;
	bool flag;
	char *label;
	Span string;
} Sample;

static bool read_items(Reader *reader, void *target, GError **error)
{
	return shape_read_array(reader, shape_count, target, error);
}

static GError *read_sample(const char *json, UnknownMembers unknown, Sample *sample)
{
	static const Field fields[] = {
		{ "count", shape_count, offsetof(Sample, count), true },
		{ "items", read_items, offsetof(Sample, last_item), false },
		{ "flag", shape_boolean, offsetof(Sample, flag), false },
		{ "label", shape_label, offsetof(Sample, label), false },
		{ "string", shape_string, offsetof(Sample, string), false },
		{ 0 },
	};
	Reader reader = reader_of(JSON(json));
	GError *error = NULL;

	if (shape_read(&reader, fields, unknown, sample, &error))
		reader_finish(&reader, &error);
	return error;
}

TEST(members_go_to_their_fields)
{
	Sample sample = { 0 };
	g_autoptr(GError) error = read_sample(
		"{'\\u0063ount':3,'items':[1,2],'flag':true,'label':'old','label':'\\u00e9','string':'\\n'}",
		UNKNOWN_REFUSED, &sample);

	assert_no_error(error);
	ck_assert(sample.count == 3 && sample.last_item == 2 && sample.flag);
	ck_assert_str_eq(sample.label, "é");
	assert_bytes(sample.string, JSON("'\\n'"));
	g_free(sample.label);
}

TEST(null_and_ignored_members_leave_the_defaults)
{
	Sample sample = { .flag = true };
	g_autoptr(GError) error =
		read_sample("{'flag':null,'other':{'flag':false},'':0,'count':1}", UNKNOWN_IGNORED, &sample);

	assert_no_error(error);
	ck_assert(sample.flag && sample.count == 1);
}

static const char *const wrong[][2] = {
	{ "[]", " must be an object" },
	{ "{}", "/count is required" },
	{ "{'count':null}", "/count is required" },
	{ "{'count':1,'count':null}", "/count must be a whole number" },
	{ "{'items':{}}", "/items must be an array" },
	{ "{'items':[0,1,'2']}", "/items/2 must be a whole number" },
	{ "{'flag':1}", "/flag must be true or false" },
	{ "{'string':1}", "/string must be a string" },
	{ "{'label':'a\\u0000b'}", "/label must be a string of 1 to 255 bytes" },
	{ "{'count\\u0000':1}", "is not a known member" },
	{ "{'a/b~c\\n':1}", "/a~1b~0c? is not a known member" },
};

TEST_EACH(wrong_shape_is_named_by_a_json_pointer, wrong)
{
	Sample sample = { 0 };
	g_autoptr(GError) error = read_sample(wrong[row][0], UNKNOWN_REFUSED, &sample);

	assert_problem(error, PROBLEM_INVALID_BODY, wrong[row][1]);
	g_free(sample.label);
}

TEST(label_is_short_utf8_without_controls)
{
	g_autofree char *too_long = g_strnfill(256, 'x');

	ck_assert(label_is_valid("Zoë, run 1") && label_is_valid(too_long + 1));
	ck_assert(!label_is_valid(NULL) && !label_is_valid("") && !label_is_valid(too_long));
	ck_assert(!label_is_valid("a\tb") && !label_is_valid("\x7f") && !label_is_valid("\xc2\x85"));
	ck_assert(!label_is_valid("\xff"));
}
