#include "cdp-agent/formats/dialects.h"

#include "lib/host.h"
#include "lib/key.h"

#define PLAYWRIGHT_CROSS_SITE "_crHasCrossSiteAncestor"

/* A cookie's members, before those that bear on each other are weighed. */
typedef struct {
	Span name, value, domain, path, url;
	Span partition, source_origin, cross_site;
	Span host_only, same_site, priority, source_scheme, source_port, size;
	Span expiries[3];
	bool secure, http_only, session, opaque;
} Members;

#define AT(member) offsetof(Members, member)

/* In the order of Members.expiries, and of preference. */
static const char *const expiry_names[] = { "expirationDate", "expiry", "expires" };

/* A boolean for which absence is a third state. */
static bool read_optional_flag(Reader *reader, void *target, GError **error)
{
	return reader_peek(reader) == JSON_BOOLEAN ? shape_any(reader, target, error)
	                                           : shape_expected(error, "true or false");
}

static bool read_partition(Reader *reader, void *target, GError **error)
{
	static const Field fields[] = {
		{ "topLevelSite", shape_string, AT(partition), false },
		{ "sourceOrigin", shape_string, AT(source_origin), false },
		{ "hasCrossSiteAncestor", read_optional_flag, AT(cross_site), false },
		{ 0 },
	};

	return reader_peek(reader) == JSON_OBJECT
	               ? shape_read(reader, fields, UNKNOWN_IGNORED, target, error)
	               : shape_string(reader, &((Members *)target)->partition, error);
}

static bool read_expiry(Span value, Draft *draft, GError **error)
{
	g_autofree char *text = json_dup(value);
	g_autoptr(GDateTime) date = text ? g_date_time_new_from_iso8601(text, NULL) : NULL;

	if (!date)
		return draft_set_expiry(draft, text ? span_of(text) : value) ||
		       shape_expected(error, "a number of seconds, or an ISO 8601 time with its zone");

	/* A date before 1970 has passed, where a number that low means a session. */
	draft->expires = (double)MAX(g_date_time_to_unix(date), 1);
	return true;
}

static bool choose_expiry(const Members *members, Draft *draft, GError **error)
{
	for (size_t i = 0; !members->session && i < G_N_ELEMENTS(expiry_names); i++) {
		if (json_is_unset(members->expiries[i]))
			continue;
		if (read_expiry(members->expiries[i], draft, error))
			return true;
		g_prefix_error(error, "/%s", expiry_names[i]);
		return false;
	}
	return true;
}

/* The one of `words` that the value is, in any letter case, or NULL. */
static const char *spelling_of(Span value, const char *const *words)
{
	g_autofree char *text = json_dup(value);

	for (; text && *words; words++)
		if (g_ascii_strcasecmp(text, *words) == 0)
			return *words;
	return NULL;
}

#define SPELLING(value, ...) spelling_of(value, (const char *const[]){ __VA_ARGS__, NULL })

static const char *same_site_of(Span value)
{
	if (!value.data || SPELLING(value, "unspecified", ""))
		return NULL;
	if (SPELLING(value, "no_restriction"))
		return "None";

	const char *known = SPELLING(value, "Strict", "Lax", "None");

	return known ? known : DRAFT_UNKNOWN;
}

/* Playwright's rule for a cookie that has an address in place of a domain. */
static void take_url(Span string, Draft *draft)
{
	g_autofree char *url = json_dup(string), *origin = host_origin_of_url(url), *path = NULL;

	if (!origin)
		return;
	buffer_add(&draft->domain, host_of(origin));
	draft->secure |= g_str_has_prefix(origin, "https:");
	g_uri_split(url, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, NULL, NULL, NULL, NULL, &path, NULL,
	            NULL, NULL);
	if (!draft->path.len && path && path[0] == '/')
		buffer_add(&draft->path, span_between(path, strrchr(path, '/') + 1));
}

/* With no word of an ancestor, Playwright assumes a cross-site one. Puppeteer, which writes sourceOrigin,
 * does not. */
static void take_partition(const Members *members, Draft *draft)
{
	bool is_puppeteer = members->source_origin.data;

	json_decode(&draft->partition, is_puppeteer ? members->source_origin : members->partition);
	draft->cross_site = members->cross_site.data ? span_is(members->cross_site, "true") : !is_puppeteer;
	if (members->opaque)
		draft->flaw = REASON_BAD_PARTITION;
}

static void take_attributes(const Members *members, Draft *draft)
{
	gint64 port;

	draft->secure = members->secure;
	draft->http_only = members->http_only;
	draft->same_site = same_site_of(members->same_site);
	draft->priority = SPELLING(members->priority, "Low", "Medium", "High");
	draft->source_scheme = SPELLING(members->source_scheme, "Secure", "NonSecure");
	if (json_count(members->source_port, &port) && port <= G_MAXUINT16)
		draft->source_port = port;

	/* CDP exports a value that is not UTF-8 as an empty one, which only the size betrays. */
	if (!draft->value.len && json_number(members->size, 0) > (double)draft->name.len)
		draft->flaw = REASON_NOT_UTF8;
}

static bool read_draft(Reader *reader, Draft *draft, GError **error)
{
	static const Field fields[] = {
		{ "name", shape_string, AT(name), true },
		{ "value", shape_string, AT(value), true },
		{ "domain", shape_string, AT(domain), false },
		{ "path", shape_string, AT(path), false },
		{ "url", shape_string, AT(url), false },
		{ "hostOnly", read_optional_flag, AT(host_only), false },
		{ "secure", shape_boolean, AT(secure), false },
		{ "httpOnly", shape_boolean, AT(http_only), false },
		{ "session", shape_boolean, AT(session), false },
		{ "expirationDate", shape_any, AT(expiries[0]), false },
		{ "expiry", shape_any, AT(expiries[1]), false },
		{ "expires", shape_any, AT(expiries[2]), false },
		{ "sameSite", shape_string, AT(same_site), false },
		{ "priority", shape_any, AT(priority), false },
		{ "sourceScheme", shape_any, AT(source_scheme), false },
		{ "sourcePort", shape_any, AT(source_port), false },
		{ "size", shape_any, AT(size), false },
		{ "partitionKey", read_partition, 0, false },
		{ "partitionKeyOpaque", shape_boolean, AT(opaque), false },
		{ PLAYWRIGHT_CROSS_SITE, read_optional_flag, AT(cross_site), false },
		{ 0 },
	};
	Members members = { 0 };

	if (!shape_read(reader, fields, UNKNOWN_IGNORED, &members, error))
		return false;
	json_decode(&draft->name, members.name);
	json_decode(&draft->value, members.value);
	json_decode(&draft->domain, members.domain);
	json_decode(&draft->path, members.path);
	take_partition(&members, draft);
	take_attributes(&members, draft);
	if (!draft->domain.len)
		take_url(members.url, draft);
	if (members.host_only.data)
		draft_set_subdomains(draft, span_is(members.host_only, "false"));
	return choose_expiry(&members, draft, error);
}

static void write_text(Buffer *out, const char *member, const Buffer *text)
{
	json_encode_name(out, member);
	json_encode(out, buffer_span(text));
}

static void write_flag(Buffer *out, const char *member, bool flag)
{
	json_encode_name(out, member);
	buffer_add_text(out, flag ? "true" : "false");
}

static void write_cdp_members(Buffer *out, const Draft *draft)
{
	json_encode_text_member(out, "priority", draft->priority);
	json_encode_text_member(out, "sourceScheme", draft->source_scheme);
	if (draft->source_port)
		json_encode_count_member(out, "sourcePort", draft->source_port);
	if (!draft->partition.len)
		return;
	buffer_add_text(out, ",\"partitionKey\":{");
	write_text(out, "topLevelSite", &draft->partition);
	write_flag(out, "hasCrossSiteAncestor", draft->cross_site);
	buffer_add_char(out, '}');
}

static void write_draft(Buffer *out, const Draft *draft, Dialect dialect)
{
	char number[G_ASCII_DTOSTR_BUF_SIZE];

	buffer_add_char(out, '{');
	write_text(out, "name", &draft->name);
	write_text(out, "value", &draft->value);
	write_text(out, "domain", &draft->domain);
	write_text(out, "path", &draft->path);
	json_encode_name(out, "expires");
	buffer_add_text(out, g_ascii_formatd(number, sizeof number, "%.16g",
	                                     draft->expires > 0 ? draft->expires : -1));
	write_flag(out, "httpOnly", draft->http_only);
	write_flag(out, "secure", draft->secure);
	json_encode_text_member(out, "sameSite", draft->same_site);
	if (dialect == DIALECT_CDP) {
		write_cdp_members(out, draft);
	} else if (draft->partition.len) {
		write_text(out, "partitionKey", &draft->partition);
		write_flag(out, PLAYWRIGHT_CROSS_SITE, draft->cross_site);
	}
	buffer_add_char(out, '}');
}

void dialects_put(Draft *draft, Transfer *transfer)
{
	g_auto(Buffer) json = { 0 };
	g_auto(Key) key = { 0 };

	write_draft(&json, draft, DIALECT_CDP);

	Reader reader = reader_of(buffer_span(&json));

	if (key_read(&reader, KIND_COOKIES, KEY_OF_COOKIE, &key, NULL))
		transfer_put(transfer, &key.entry);
	else
		draft_remark(draft, transfer, REASON_BAD_DOMAIN);
}

static bool read_cookie(Reader *reader, void *transfer, GError **error)
{
	g_auto(Draft) draft = { 0 };

	if (!read_draft(reader, &draft, error))
		return false;
	if (draft_settle(&draft, transfer))
		dialects_put(&draft, transfer);
	return true;
}

bool dialects_read_array(Reader *reader, void *target, GError **error)
{
	return shape_read_array(reader, read_cookie, target, error);
}

bool dialects_draft_stored(const Entry *cookie, Draft *draft, Transfer *transfer)
{
	Reader reader = reader_of(cookie->value);

	if (read_draft(&reader, draft, NULL))
		return draft_settle(draft, transfer);
	transfer_remark_on(transfer, cookie, REASON_MALFORMED);
	return false;
}

void dialects_write_array(Buffer *out, const State *state, Dialect dialect, Transfer *transfer)
{
	buffer_add_char(out, '[');
	STATE_FOR_EACH_IN(cookie, state, SCOPE_ALL(KIND_COOKIES)) {
		g_auto(Draft) draft = { 0 };

		if (!dialects_draft_stored(cookie, &draft, transfer))
			continue;
		buffer_add_comma(out);
		write_draft(out, &draft, dialect);
		transfer_put(transfer, cookie);
	}
	buffer_add_char(out, ']');
}
