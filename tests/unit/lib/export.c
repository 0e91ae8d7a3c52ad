#include "tests/unit/states.h"

#define EMPTY "{'cookies':[],'local_storage':{}," EMPTY_LISTS "}"
#define ODD_COOKIE "{ 'value':'\\u00e9', 'domain':'A.test', 'name':'sid', 'expires':1.10e9, 'new':[{}] }"
#define EVERYTHING                                                                                           \
	"{'cookies':[{'name':'a','value':'1','domain':'a.test'}],'local_storage':{'https://"                 \
	"a.test':{'k':'v'}},"                                                                                \
	"'session_storage':{'https://a.test':{'k':''}},'indexed_db':{'https://"                              \
	"a.test':{'db':{},'none':null}},"                                                                    \
	"'observed_scopes':{'cookie_domains':['.a.test'],'local_storage_origins':[],"                        \
	"'indexed_db_origins':['https://b.test']},"                                                          \
	"'tombstones':{'cookies':[{'name':'b','domain':'a.test','path':'/'}],'local_storage':[],"            \
	"'session_storage':[{'key':'old','origin':'https://a.test'}]},"                                      \
	"'ages':{'cookies':[],'local_storage':[{'key':'k','origin':'https://a.test','ms':5}]}}"

static const char *const rewritten[][2] = {
	{ "{}", EMPTY },
	{ "{'cookies':null,'indexed_db':null,'observed_scopes':null,'tombstones':{'cookies':null},'ages':"
	  "null}",
	  EMPTY },
	{ "{'local_storage':{'https://a.test':{},'https://b.test':null},'session_storage':{}}", EMPTY },
	{ EVERYTHING, EVERYTHING },
	{ "{'cookies':[{'name':'sid','value':'earlier','domain':'a.test'}," ODD_COOKIE "]}",
	  "{'cookies':[" ODD_COOKIE "],'local_storage':{}," EMPTY_LISTS "}" },
	{ "{'local_storage':{'https://a.test':{'k':'1','j':'2'},'HTTPS://A.test:443/':{'\\u006b':'3'}}}",
	  "{'cookies':[],'local_storage':{'https://a.test':{'j':'2','k':'3'}}," EMPTY_LISTS "}" },
};

TEST_EACH(keys_are_made_canonical_and_values_kept_as_sent, rewritten)
{
	g_auto(Export) export = export_from(JSON(rewritten[row][0]));
	g_auto(Buffer) out = { 0 };

	export_write(&out, &export);
	assert_written(&out, rewritten[row][1]);
}

static const char *const wrong[][2] = {
	{ "[]", "the document must be an object" },
	{ "{'origins':[]}", "/origins is not a known member" },
	{ "{'cookies':{}}", "/cookies must be an array" },
	{ "{'cookies':[null]}", "/cookies/0 must be an object" },
	{ "{'cookies':[{'name':'a','domain':'a.test'}]}", "/cookies/0/value is required" },
	{ "{'cookies':[{'name':'a','value':'secret'}]}", "/cookies/0/domain is required" },
	{ "{'cookies':[{'name':'a','value':['secret'],'domain':'a.test'}]}",
	  "/cookies/0/value must be a string" },
	{ "{'cookies':[{'name':'a','value':'','domain':'secret/'}]}",
	  "/cookies/0/domain must be a host name" },
	{ "{'cookies':[{'partitionKey':{'topLevelSite':'https://a.test'}}]}",
	  "/cookies/0/partitionKey/hasCrossSiteAncestor is required" },
	{ "{'local_storage':{'a.test':{}}}", "/local_storage/a.test must be an http or https origin" },
	{ "{'local_storage':{'http://a':{'k':['secret']}}}", "/local_storage/http:~1~1a/k must be a string" },
	{ "{'session_storage':{'http://a':{'k':null}}}", "/session_storage/http:~1~1a/k must be a string" },
	{ "{'observed_scopes':{'cookies':[]}}", "/observed_scopes/cookies is not a known member" },
	{ "{'observed_scopes':{'cookie_domains':['a.test',1]}}",
	  "/observed_scopes/cookie_domains/1 must be a host" },
	{ "{'tombstones':{'local_storage':[{'origin':'http://a'}]}}",
	  "/tombstones/local_storage/0/key is required" },
	{ "{'ages':{'cookies':[{'name':'a','domain':'a.test','ms':-1}]}}",
	  "/ages/cookies/0/ms must be a whole" },
};

TEST_EACH(refusal_names_the_place_and_quotes_no_value, wrong)
{
	g_auto(Export) export = export_of(state_new());
	g_autoptr(GError) error = NULL;

	reader_document(JSON(wrong[row][0]), 64, export_read, &export, &error);
	assert_problem(error, PROBLEM_INVALID_BODY, wrong[row][1]);
	ck_assert_ptr_null(strstr(error->message, "secret"));
}

TEST(state_cut_short_anywhere_is_a_syntax_error)
{
	Span whole = JSON(EVERYTHING);

	for (size_t len = 0; len < whole.len; len++) {
		g_autofree char *part = g_memdup2(whole.data, len);
		g_auto(Export) export = export_of(state_new());
		g_autoptr(GError) error = NULL;

		reader_document((Span){ part, len }, 64, export_read, &export, &error);
		assert_problem(error, PROBLEM_INVALID_JSON, "at byte");
	}
}

TEST(entries_can_be_read_alone)
{
	g_autoptr(State) state = state_new();

	ck_assert(reader_document(JSON(EVERYTHING), 64, export_read_entries, &state, NULL));
	ck_assert_uint_eq(state_count(state), 5);
}

TEST(splice_joins_parts_and_passes_over_empty_ones)
{
	StateText parts[] = {
		{ { JSON("[]"), JSON("{'http://a':{'k':'1'}}"), JSON("{}"), JSON("{}") } },
		{ { SPAN_NONE } },
		{ { JSON("[" ODD_COOKIE "]"), JSON("{'http://b':{'k':'2'}}"), JSON("{}"),
		    JSON("{'http://b':{'db':[]}}") } },
	};
	g_auto(Buffer) out = { 0 }, empty = { 0 };

	export_splice(&out, parts, G_N_ELEMENTS(parts));
	export_splice(&empty, NULL, 0);
	assert_written(&out, "{'cookies':[" ODD_COOKIE
	                     "],'local_storage':{'http://a':{'k':'1'},'http://b':{'k':'2'}},"
	                     "'indexed_db':{'http://b':{'db':[]}}," EMPTY_LISTS "}");
	assert_written(&empty, EMPTY);
}
