#include "cdp-agent/formats/draft.h"

#include "lib/host.h"

#define MAX_PAIR_BYTES 4096
#define MAX_PATH_BYTES 1024

/* The end of the year 9999, after which Playwright refuses a whole file. */
#define MAX_EXPIRY_S 253402300799.0

/* As seconds this is the year 33658, and as milliseconds 2001. */
#define MIN_EXPIRY_MS 1e12

typedef struct {
	const char *text;
	bool host_only, http_only; /* besides Secure, which all demand */
} Prefix;

/* The first that matches counts. */
static const Prefix prefixes[] = {
	{ "__Host-Http-", true, true },
	{ "__Host-", true, false },
	{ "__Http-", false, true },
	{ "__Secure-", false, false },
};

void draft_clear(Draft *draft)
{
	Buffer *texts[] = { &draft->name, &draft->value, &draft->path, &draft->domain, &draft->partition };

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		buffer_clear(texts[i]);
}

/* `with` may be a part of the text. Returns whether that is a change. */
static bool replace(Buffer *text, Span with)
{
	Buffer fresh = { 0 };

	if (span_equal(buffer_span(text), with))
		return false;
	buffer_add(&fresh, with);
	buffer_clear(text);
	*text = fresh;
	return true;
}

static bool has_dot(const Draft *draft)
{
	return buffer_span(&draft->domain).data[0] == '.';
}

void draft_set_subdomains(Draft *draft, bool included)
{
	g_auto(Buffer) domain = { 0 };
	Span host = buffer_span(&draft->domain);

	span_take(&host, has_dot(draft));
	buffer_add_text(&domain, included ? "." : "");
	buffer_add(&domain, host);
	replace(&draft->domain, buffer_span(&domain));
}

bool draft_set_expiry(Draft *draft, Span text)
{
	Reader reader = reader_of(text);
	Span number = reader_take(&reader);

	draft->expires = json_number(number, 0);
	return json_type_of(number) == JSON_NUMBER && reader_finish(&reader, NULL);
}

static const Prefix *prefix_of(const Buffer *text)
{
	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (g_ascii_strncasecmp(buffer_span(text).data, prefixes[i].text, strlen(prefixes[i].text)) ==
		    0)
			return &prefixes[i];
	return NULL;
}

/* Each mend returns whether it changed the cookie. */

static bool mend_space(Draft *draft)
{
	bool name_changed = replace(&draft->name, span_trim(buffer_span(&draft->name)));

	return replace(&draft->value, span_trim(buffer_span(&draft->value))) || name_changed;
}

static bool mend_domain(Draft *draft)
{
	Span domain = buffer_span(&draft->domain);
	const char *colon = strrchr(domain.data, ':');

	/* Python's name for it. */
	if (span_is(domain, "localhost.local"))
		return replace(&draft->domain, span_of("localhost"));
	if (!colon)
		return false;

	/* curl writes IPv6 addresses bare. */
	if (g_hostname_is_ip_address(domain.data)) {
		g_autofree char *bracketed = g_strdup_printf("[%s]", domain.data);

		return replace(&draft->domain, span_of(bracketed));
	}

	/* wget adds the port, which is no part of a cookie's scope. */
	return g_ascii_string_to_unsigned(colon + 1, 10, 1, G_MAXUINT16, NULL, NULL) &&
	       replace(&draft->domain, span_between(domain.data, colon));
}

static bool mend_expiry(Draft *draft)
{
	if (draft->expires <= MAX_EXPIRY_S)
		return false;
	draft->expires = MIN(draft->expires / (draft->expires < MIN_EXPIRY_MS ? 1 : 1000), MAX_EXPIRY_S);
	return true;
}

/* A browser can have held such a cookie only with these attributes, so it is the file that lost them. */
static bool mend_prefix(Draft *draft)
{
	const Prefix *prefix = prefix_of(&draft->name);

	if (!prefix)
		return false;

	bool broken = !draft->secure || (prefix->http_only && !draft->http_only) ||
	              (prefix->host_only && has_dot(draft));

	draft->secure = true;
	draft->http_only |= prefix->http_only;
	if (prefix->host_only)
		draft_set_subdomains(draft, false);
	return broken;
}

static bool mend_partition(Draft *draft)
{
	if (!draft->partition.len || draft->secure)
		return false;
	draft->secure = true;
	return true;
}

/* Making it Secure instead would keep it from an http site that has been getting it. */
static bool mend_same_site(Draft *draft)
{
	if (draft->secure || g_strcmp0(draft->same_site, "None") != 0)
		return false;
	draft->same_site = NULL;
	return true;
}

static bool mend_unknown_same_site(Draft *draft)
{
	if (g_strcmp0(draft->same_site, DRAFT_UNKNOWN) != 0)
		return false;
	draft->same_site = NULL;
	return true;
}

/* In this order, since one can make a cookie Secure and so spare it the next. */
static const struct {
	bool (*apply)(Draft *draft);
	Reason reason;
} mends[] = {
	{ mend_space, REASON_TRIMMED },
	{ mend_domain, REASON_DOMAIN },
	{ mend_expiry, REASON_EXPIRY },
	{ mend_prefix, REASON_PREFIX },
	{ mend_partition, REASON_PARTITION_SECURE },
	{ mend_same_site, REASON_SAME_SITE },
	{ mend_unknown_same_site, REASON_SAME_SITE_UNKNOWN },
};

/* Whether the text has a control character, or one of `others`. */
static bool has_any(const Buffer *text, const char *others)
{
	for (size_t i = 0; i < text->len; i++)
		if (g_ascii_iscntrl(text->data[i]) || strchr(others, text->data[i]))
			return true;
	return false;
}

static bool is_utf8(const Buffer *text)
{
	return g_utf8_validate_len(buffer_span(text).data, text->len, NULL);
}

static bool has_good_text(const Draft *draft)
{
	if (draft->name.len)
		return !has_any(&draft->name, ";=") && !has_any(&draft->value, ";");

	/* A nameless cookie is sent as its value alone, which must not pass for another cookie. */
	return draft->value.len && !has_any(&draft->value, ";=") && !prefix_of(&draft->value);
}

static bool has_good_path(const Draft *draft)
{
	const Prefix *prefix = prefix_of(&draft->name);
	Span path = buffer_span(&draft->path);

	return path.data[0] == '/' && path.len <= (prefix && prefix->host_only ? 1 : MAX_PATH_BYTES) &&
	       span_trim(path).len == path.len && !has_any(&draft->path, ";");
}

/* Returns whether the text has a canonical form. */
static bool make_canonical(Buffer *text, char *(*canonical_of)(Span))
{
	g_autofree char *canonical = canonical_of(buffer_span(text));

	if (canonical)
		replace(text, span_of(canonical));
	return canonical != NULL;
}

/* The changes that alter no meaning, and so get no remark. Returns what stands in their way. */
static Reason normalise(Draft *draft)
{
	if (!draft->path.len)
		buffer_add_char(&draft->path, '/');

	/* Chromium refuses this pair, and works the source out for itself if it is not told. */
	if (draft->secure && g_strcmp0(draft->source_scheme, "NonSecure") == 0) {
		draft->source_scheme = NULL;
		draft->source_port = 0;
		draft->mended = true;
	}
	if (!make_canonical(&draft->domain, host_canonical_domain) ||
	    g_str_has_prefix(draft->domain.data, ".."))
		return REASON_BAD_DOMAIN;
	if (draft->partition.len && !make_canonical(&draft->partition, host_canonical_origin))
		return REASON_BAD_PARTITION;
	return draft->flaw;
}

static Reason judge(const Draft *draft, gint64 now_ms)
{
	if (draft->expires > 0 && draft->expires <= (double)now_ms / 1000)
		return REASON_EXPIRED;
	if (!has_good_text(draft))
		return REASON_BAD_TEXT;
	if (!has_good_path(draft))
		return REASON_BAD_PATH;
	if (!is_utf8(&draft->name) || !is_utf8(&draft->value) || !is_utf8(&draft->path))
		return REASON_NOT_UTF8;
	return draft->name.len + draft->value.len > MAX_PAIR_BYTES ? REASON_TOO_LONG : REASON_NONE;
}

void draft_remark(const Draft *draft, Transfer *transfer, Reason reason)
{
	transfer_remark(transfer, span_of(kinds[KIND_COOKIES].member), buffer_span(&draft->domain),
	                buffer_span(&draft->name), reason);
}

bool draft_settle(Draft *draft, Transfer *transfer)
{
	bool mended[G_N_ELEMENTS(mends)];

	for (size_t i = 0; i < G_N_ELEMENTS(mends); i++) {
		mended[i] = mends[i].apply(draft);
		draft->mended |= mended[i];
	}

	Reason flaw = normalise(draft);

	if (!flaw)
		flaw = judge(draft, transfer->now_ms);
	if (flaw) {
		draft_remark(draft, transfer, flaw);
		return false;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(mends); i++)
		if (mended[i])
			draft_remark(draft, transfer, mends[i].reason);
	return true;
}
