#include "cdp-agent/formats/formats.h"
#include "tests/unit/states.h"

#define NOW_MS 1000000000000

/* A cookie as it is stored: `key` is its first four members, and `more` follows its flags. */
#define STORED(key, expires, http_only, secure, more)                                                        \
	"{" key ",'expires':" #expires ",'httpOnly':" #http_only ",'secure':" #secure more "}"
#define KEY(name, value, domain, path)                                                                       \
	"'name':'" name "','value':'" value "','domain':'" domain "','path':'" path "'"
#define N_V KEY("n", "v", "a.test", "/")
#define PLAIN STORED(N_V, -1, false, false, "")
#define PARTITION(cross_site)                                                                                \
	",'partitionKey':{'topLevelSite':'https://b.test','hasCrossSiteAncestor':" #cross_site "}"

/* A file of one cookie. Of two members with one name the later counts. */
#define ONE(more) "[{" N_V "," more "}]"

#define RECORDS "'stores':[{'name':'s','records':[{'keyEncoded':{'d':'x'},'valueEncoded':{'bi':'1'}}]}]"

static void assert_remarks(const Transfer *transfer, const char *expected)
{
	g_autoptr(GString) names = g_string_new(NULL);

	ARRAY_FOR_EACH(const Remark, remark, transfer->remarks)
		g_string_append_printf(names, "%s%s", names->len ? " " : "", reasons[remark->reason].name);
	ck_assert_str_eq(names->str, expected);
}

static Transfer read_as(const char *format, Span file, Sites *sites)
{
	Transfer transfer = transfer_of(sites, NOW_MS);
	g_autoptr(GError) error = NULL;
	const Format *found = formats_read(file, &transfer, &error);

	assert_no_error(error);
	ck_assert_ptr_eq(found, formats_find(format));
	return transfer;
}

static const struct {
	const char *file, *stored, *remarks;
} cookies[] = {
	/* Extensions. */
	{ ONE("'hostOnly':false,'sameSite':'NO_restriction','secure':true,'session':true,'expirationDate':5"),
	  STORED(KEY("n", "v", ".a.test", "/"), -1, false, true, ",'sameSite':'None'"), "" },
	{ ONE("'domain':'.A.test','hostOnly':true,'sameSite':'Unspecified','storeId':null,'id':3"), PLAIN,
	  "" },
	{ ONE("'expirationDate':2000000000.742,'expires':'soon','sameSite':null"),
	  STORED(N_V, 2000000000.742, false, false, ""), "" },
	{ ONE("'expires':'2033-05-18T03:33:20Z'"), STORED(N_V, 2000000000, false, false, ""), "" },
	{ ONE("'expires':'2000000000'"), STORED(N_V, 2000000000, false, false, ""), "" },

	/* Selenium, CDP, Puppeteer and Playwright. */
	{ ONE("'expiry':2000000000,'httpOnly':true,'sameSite':'lax'"),
	  STORED(N_V, 2000000000, true, false, ",'sameSite':'Lax'"), "" },
	{ ONE("'expires':0,'path':'','sourcePort':-1"), PLAIN, "" },
	{ ONE("'size':9,'priority':'High','sourceScheme':'NonSecure','sourcePort':81"),
	  STORED(N_V, -1, false, false, ",'priority':'High','sourceScheme':'NonSecure','sourcePort':81"),
	  "" },
	{ ONE("'secure':true,'sourceScheme':'NonSecure','sourcePort':80"), STORED(N_V, -1, false, true, ""),
	  "" },
	{ ONE("'secure':true,'partitionKey':'https://b.test'"), STORED(N_V, -1, false, true, PARTITION(true)),
	  "" },
	{ ONE("'secure':true,'_crHasCrossSiteAncestor':false,'partitionKey':'https://b.test'"),
	  STORED(N_V, -1, false, true, PARTITION(false)), "" },
	{ ONE("'secure':true,'partitionKey':{'sourceOrigin':'https://b.test/'}"),
	  STORED(N_V, -1, false, true, PARTITION(false)), "" },
	{ "[{'name':'n','value':'v','url':'https://a.test:8/x/y?z'}]",
	  STORED(KEY("n", "v", "a.test", "/x/"), -1, false, true, ""), "" },
	{ ONE("'name':''"), STORED(KEY("", "v", "a.test", "/"), -1, false, false, ""), "" },

	/* Mended. */
	{ ONE("'value':' v\\t'"), PLAIN, "trimmed" },
	{ ONE("'domain':'a.test:8080'"), PLAIN, "domain" },
	{ ONE("'domain':'::1'"), STORED(KEY("n", "v", "[::1]", "/"), -1, false, false, ""), "domain" },
	{ ONE("'domain':'localhost.local'"), STORED(KEY("n", "v", "localhost", "/"), -1, false, false, ""),
	  "domain" },
	{ ONE("'expires':2000000000000"), STORED(N_V, 2000000000, false, false, ""), "expiry" },
	{ ONE("'expires':253402300800"), STORED(N_V, 253402300799, false, false, ""), "expiry" },
	{ ONE("'expires':1e999"), STORED(N_V, 253402300799, false, false, ""), "expiry" },
	{ ONE("'sameSite':'None'"), PLAIN, "same_site" },
	{ ONE("'sameSite':'Tight'"), PLAIN, "same_site_unknown" },
	{ ONE("'name':'__host-n','domain':'.a.test','sameSite':'None'"),
	  STORED(KEY("__host-n", "v", "a.test", "/"), -1, false, true, ",'sameSite':'None'"), "prefix" },
	{ ONE("'name':'__Http-n','secure':true"),
	  STORED(KEY("__Http-n", "v", "a.test", "/"), -1, true, true, ""), "prefix" },
	{ "[{" N_V PARTITION(false) "}]", STORED(N_V, -1, false, true, PARTITION(false)),
	  "partition_secure" },

	/* Left out. */
	{ ONE("'expires':1000000000,'sameSite':'None'"), "", "expired" },
	{ ONE("'expires':'1970-01-01T00:00:00Z'"), "", "expired" },
	{ "[{'name':'n','value':'v'}]", "", "bad_domain" },
	{ ONE("'domain':'a.test/x'"), "", "bad_domain" },
	{ ONE("'domain':'..a.test'"), "", "bad_domain" },
	{ ONE("'value':'a;b'"), "", "bad_text" },
	{ ONE("'value':'a\\u0000b'"), "", "bad_text" },
	{ ONE("'name':'a=b'"), "", "bad_text" },
	{ ONE("'name':'','value':''"), "", "bad_text" },
	{ ONE("'name':'','value':'__Secure-x'"), "", "bad_text" },
	{ ONE("'path':'x'"), "", "bad_path" },
	{ ONE("'name':'__Host-n','path':'/x'"), "", "bad_path" },
	{ ONE("'partitionKey':'b.test'"), "", "bad_partition" },
	{ ONE("'partitionKeyOpaque':true"), "", "bad_partition" },
	{ ONE("'value':'\\ud800'"), "", "not_utf8" },
	{ ONE("'value':'','size':5"), "", "not_utf8" },
	{ "[{" KEY("n", "old", "a.test", "/") "},{" N_V "}]", PLAIN, "repeated" },

	/* cookies.txt. */
	{ "\xef\xbb\xbf# A comment\r\n\r\n \t\r\na.test\tfalse\t/\tFalse\t\tn\tv\r\n", PLAIN, "" },
	{ "# A comment\r  a.test\tFALSE\t/\tFALSE\t0\tn\tv\r", PLAIN, "" },
	{ "#httponly_a.test\tTRUE\t/p\ttrue\t2000000000.5\tn\ta b",
	  STORED(KEY("n", "a b", ".a.test", "/p"), 2000000000.5, true, true, ""), "" },
	{ ".a.test\tFALSE\t/\tFALSE\t0\tn\n", STORED(KEY("n", "", "a.test", "/"), -1, false, false, ""), "" },
	{ "a.test\tFALSE\t/\tFALSE\t0\tn\ta\tb", "", "bad_text" },
	{ "a.test\tFALSE\t/\tFALSE\t0\tn\t\xb5\xc7", "", "not_utf8" },
	{ "# Netscape HTTP Cookie File\n", "", "" },
};

TEST_EACH(cookie_is_taken_mended_or_left_out, cookies)
{
	const char *file = cookies[row].file;
	g_auto(Transfer) transfer = read_as(file[0] == '[' ? "cookies" : "netscape", JSON(file), NULL);

	assert_state(transfer.state, unit_json("{'cookies':[%s]}", cookies[row].stored).data);
	assert_remarks(&transfer, cookies[row].remarks);
}

TEST_TIMES(sizes_are_limited_where_chromium_limits_them, 2)
{
	g_auto(Transfer) transfer = read_as("cookies",
	                                    unit_json("[{" N_V ",'value':'%0*d'},{" N_V ",'path':'/%0*d'}]",
	                                              4095 + row, 0, 1023 + row, 0),
	                                    NULL);

	ck_assert_uint_eq(state_count(transfer.state), row ? 0 : 2);
	assert_remarks(&transfer, row ? "too_long bad_path" : "");
}

static const struct {
	const char *file, *message;
} unreadable[] = {
	{ " \n", "it is empty" },
	{ "[\r\n{'name':'secret',\r\n}]", "line 3: malformed JSON" },
	{ "{'cookies':[\n'secret", "line 2: malformed JSON" },
	{ "{'secret':1}", "the document must be an array of cookies, or have /cookies" },
	{ "[{'name':'secret'}]", "/0/value is required" },
	{ ONE("'secure':'secret'"), "/0/secure must be true or false" },
	{ ONE("'expiry':'secret'"), "/0/expiry must be a number of seconds" },
	{ "{'cookies':{'secret':1}}", "/cookies must be an array" },
	{ "{'origins':[{'origin':'http://a.test','localStorage':[{'name':'secret','value':1}]}]}",
	  "/origins/0/localStorage/0/value must be a string" },
	{ "{'origins':[{'origin':'http://a.test','indexedDB':[{'name':'secret','version':1}]}]}",
	  "/origins/0/indexedDB/0/stores is required" },
	{ "{'state':{'local_storage':{'http://a.test':['secret']}}}",
	  "/state/local_storage/http:~1~1a.test must be" },
	{ "sid=secret; b=c", "line 1: expected JSON, or the seven" },
	{ "#\r\n\r\na.test\tsecret\t/\tFALSE\t0\tn\tv", "line 3: the second field" },
	{ "a.test\tTRUE\t/\tTRUEsecret\t0\tn\tv", "line 1: the fourth field" },
	{ "a.test\tTRUE\t/\tTRUE\t1secret\tn\tv", "line 1: the fifth field" },
};

TEST_EACH(error_names_the_place_and_no_value, unreadable)
{
	g_auto(Transfer) transfer = transfer_of(NULL, NOW_MS);
	g_autoptr(GError) error = NULL;

	ck_assert_ptr_null(formats_read(JSON(unreadable[row].file), &transfer, &error));
	ck_assert_msg(g_str_has_prefix(error->message, unreadable[row].message), "%s", error->message);
	ck_assert_ptr_null(strstr(error->message, "secret"));
}

static const char playwright_file[] = "{'cookies':[" STORED(
	N_V, -1, true, true,
	",'partitionKey':'https://b.test','_crHasCrossSiteAncestor':false") "],"
									    "'origins':[{'origin':'http://"
									    "a.test','localStorage':[{'name':"
									    "'k\\u0000','value':'\\ud83d'}]},"
									    "{'origin':'https://"
									    "a.test','localStorage':[],'"
									    "sessionStorage':[{'name':'k','"
									    "value':'s'}],"
									    "'indexedDB':[{'name':'db','"
									    "version':2," RECORDS "}]}]}\n";

TEST(playwright_file_comes_back_as_it_was)
{
	g_auto(Transfer) read = read_as("playwright", JSON(playwright_file), NULL),
			 written = transfer_of(NULL, NOW_MS);
	g_auto(Buffer) file = { 0 };

	assert_state(read.state,
	             "{'cookies':[" STORED(
			     N_V, -1, true, true,
			     PARTITION(false)) "],"
	                                       "'local_storage':{'http://a.test':{'k\\u0000':'\\ud83d'}},"
	                                       "'session_storage':{'https://a.test':{'k':'s'}},"
	                                       "'indexed_db':{'https://a.test':{'db':{'version':2," RECORDS
	                                       "}}}}");
	formats_write(formats_find("playwright"), &file, read.state, &written);
	assert_written(&file, playwright_file);
	ck_assert(states_match(written.state, read.state));
}

TEST(members_that_are_not_read_are_reported)
{
	g_auto(Transfer) transfer =
		read_as("playwright",
	                JSON("{'url':'x','empty':[],'credentials':[{}],'cookies':null,'origins':["
	                     "{'opfs':[{}],'origin':'http://a.test'},{'origin':'file://'}]}"),
	                NULL);

	assert_remarks(&transfer, "not_carried not_carried bad_origin");
	ck_assert_str_eq(g_array_index(transfer.remarks, Remark, 1).kind, "opfs");
	ck_assert_str_eq(g_array_index(transfer.remarks, Remark, 1).scope, "http://a.test");
}

TEST(other_sites_are_passed_over_in_silence)
{
	g_autoptr(Sites) sites = sites_new();

	sites_add(sites, span_of("a.test"), 1);

	g_auto(Transfer) transfer = read_as(
		"playwright",
		JSON("{'cookies':[{" N_V "},{" N_V ",'domain':'ba.test'},{" N_V
	             ",'domain':'b.test','expires':1}],"
	             "'origins':[{'origin':'http://b.test','localStorage':[{'name':'k','value':'v'}]}]}"),
		sites);

	assert_state(transfer.state, "{'cookies':[" PLAIN "]}");
	assert_remarks(&transfer, "");
}

TEST_TIMES(own_format_keeps_unknown_members_and_ignores_tombstones, 2)
{
	const char *state =
		"{'cookies':[{" N_V ",'x':1.0},{" N_V ",'name':'old','expires':1}],'local_storage':{},"
		"'tombstones':{'cookies':[{" N_V "}]}}";
	g_auto(Transfer) transfer =
		read_as("authstate", unit_json(row ? "{'version':3,'state':%s}" : "%s", state), NULL);

	assert_state(transfer.state, "{'cookies':[{" N_V ",'x':1.0}]}");
	assert_remarks(&transfer, "expired");
}

#define DUMPED_KEY KEY("a", "v", ".a.test", "/")
#define DUMPED STORED(DUMPED_KEY, 2000000000.5, true, true, ",'sameSite':'Lax'")

static const char stored[] =
	"{'cookies':[" DUMPED ",{" N_V ",'name':'bad','value':'a\\nb'},{" N_V ",'name':'old','expires':1},"
	"{" N_V ",'name':'wrong','secure':1}],"
	"'indexed_db':{'http://a.test':{'blobs':{'version':1,'stores':[],'extended':true},'odd':7,"
	"'plain':{'omitted':1,'version':1,'stores':[]}}}}";

static const struct {
	const char *format, *state, *file, *remarks;
} dumps[] = {
	{ "playwright", stored,
	  "{'cookies':[" DUMPED "],'origins':[{'origin':'http://a.test','localStorage':[],"
	  "'indexedDB':[{'name':'plain','version':1,'stores':[]}]}]}\n",
	  "bad_text expired malformed extended malformed" },
	{ "cookies", stored, "[" DUMPED "]\n", "bad_text expired malformed not_in_format" },
	{ "netscape", stored,
	  "# Netscape HTTP Cookie File\n#HttpOnly_.a.test\tTRUE\t/\tTRUE\t2000000000\ta\tv\n",
	  "same_site_lost bad_text expired malformed not_in_format" },
	{ "netscape", "{'cookies':[{" KEY("n", "", "[::1]", "/") "},{" N_V PARTITION(true) "}]}",
	  "# Netscape HTTP Cookie File\n::1\tFALSE\t/\tFALSE\t0\tn\t\n", "not_in_format" },
	{ "authstate", "{'cookies':[{" N_V ",'expires':1}]}",
	  "{'cookies':[{" N_V ",'expires':1}],'local_storage':{}," EMPTY_LISTS "}\n", "" },
};

TEST_EACH(dump_reports_what_the_format_cannot_hold, dumps)
{
	g_autoptr(State) state = state_from(JSON(dumps[row].state));
	g_auto(Transfer) transfer = transfer_of(NULL, NOW_MS);
	g_auto(Buffer) file = { 0 };

	formats_write(formats_find(dumps[row].format), &file, state, &transfer);
	assert_written(&file, dumps[row].file);
	assert_remarks(&transfer, dumps[row].remarks);
}

TEST(help_names_every_format)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (const Format *format = formats; format->name; format++)
		g_string_append_printf(names, "%s%s", names->len ? ", " : "", format->name);
	ck_assert_str_eq(names->str, FORMAT_NAMES);
}
