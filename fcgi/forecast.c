#include "fcgi/forecast.h"

#include "fcgi/row.h"
#include "lib/host.h"

/* Hosts beyond this many get no running total, and are judged by one origin or cookie at a time. */
#define MAX_TOTALS 65536

/* Groups that share a bit count as one row. */
#define GROUP_BITS ((guint)1 << 24)

typedef struct {
	Forecast *forecast;
	GHashTable *totals; /* from host to bytes */
	guint8 *groups_seen;
	Kind kind; /* that is being read */
	Buffer host, scratch;
} Tally;

void forecast_clear(Forecast *forecast)
{
	g_clear_pointer(&forecast->largest_host, g_free);
}

/* Close enough to the canonical form for counting, at a fraction of its cost. */
static char *rough_host(Tally *tally, Span scope)
{
	Buffer *text = &tally->host;

	buffer_truncate(text, 0);
	buffer_add(text, json_text(scope, &tally->scratch));
	buffer_add_char(text, '\0');
	for (size_t i = 0; i < text->len; i++)
		text->data[i] = g_ascii_tolower(text->data[i]);
	if (g_str_has_suffix(text->data, "/"))
		text->data[strlen(text->data) - 1] = '\0';

	Span host = host_of(text->data);

	text->data[host.data + host.len - text->data] = '\0';
	return (char *)host.data;
}

static void count_row(Tally *tally, const char *host)
{
	guint bit = (g_str_hash(host_group(span_of(host)).data) * KIND_COUNT + tally->kind) % GROUP_BITS;

	if (!(tally->groups_seen[bit / 8] & 1 << bit % 8))
		tally->forecast->profile_bytes += ROW_EMPTY_BYTES;
	tally->groups_seen[bit / 8] |= 1 << bit % 8;
}

/* `bytes` count against the host, and `framing` only against the profile. */
static void count(Tally *tally, const char *host, size_t bytes, size_t framing)
{
	Forecast *forecast = tally->forecast;
	gint64 alone = 0, *total = g_hash_table_lookup(tally->totals, host);

	if (!total && g_hash_table_size(tally->totals) < MAX_TOTALS)
		g_hash_table_insert(tally->totals, g_strdup(host), total = g_new0(gint64, 1));
	if (!total)
		total = &alone;
	*total += (gint64)bytes;
	forecast->profile_bytes += (gint64)(bytes + framing);
	count_row(tally, host);
	if (*total <= forecast->host_bytes)
		return;
	forecast->host_bytes = *total;
	if (g_strcmp0(forecast->largest_host, host) != 0) {
		g_free(forecast->largest_host);
		forecast->largest_host = g_strdup(host);
	}
}

/* Steps into the next value if it is of this type, and otherwise past it. */
static bool enter_or_skip(Reader *reader, JsonType type)
{
	if (reader_enter(reader, type))
		return true;
	reader_take(reader);
	return false;
}

static void count_cookies(Tally *tally, Reader *reader)
{
	if (!enter_or_skip(reader, JSON_ARRAY))
		return;
	while (reader_next_item(reader)) {
		Span cookie = reader_take(reader), domain = json_get(cookie, "domain");

		if (domain.data)
			count(tally, rough_host(tally, domain), cookie.len, row_framing_bytes(KIND_COOKIES));
	}
}

static void count_origin(Tally *tally, Reader *reader, Span origin)
{
	size_t bytes = 0, entries = 0;

	if (!enter_or_skip(reader, JSON_OBJECT))
		return;
	for (Span key; reader_next_member(reader, &key); entries++)
		bytes += json_text(key, &tally->scratch).len + reader_take(reader).len;
	if (!entries)
		return;

	const char *host = rough_host(tally, origin);

	count(tally, host, bytes,
	      strlen("\"http://\":{") + strlen(host) + entries * row_framing_bytes(KIND_LOCAL_STORAGE));
}

static void count_member(Tally *tally, Reader *reader, Span name)
{
	Kind kind = 0;

	while (kind < KIND_COUNT && !json_is(name, kinds[kind].member))
		kind++;
	tally->kind = kind;
	if (kind == KIND_COUNT)
		reader_take(reader);
	else if (kind == KIND_COOKIES)
		count_cookies(tally, reader);
	else if (enter_or_skip(reader, JSON_OBJECT))
		for (Span origin; reader_next_member(reader, &origin);)
			count_origin(tally, reader, origin);
}

static bool count_commit(Reader *reader, void *tally, GError **error)
{
	if (!enter_or_skip(reader, JSON_OBJECT))
		return true;
	for (Span name; reader_next_member(reader, &name);) {
		if (!json_is(name, "new_state"))
			reader_take(reader);
		else if (enter_or_skip(reader, JSON_OBJECT))
			while (reader_next_member(reader, &name))
				count_member(tally, reader, name);
	}
	return true;
}

bool forecast_commit(Span body, unsigned max_depth, Forecast *forecast, GError **error)
{
	g_autoptr(GHashTable) totals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autofree guint8 *groups_seen = g_malloc0(GROUP_BITS / 8);
	Tally tally = { .forecast = forecast, .totals = totals, .groups_seen = groups_seen };
	bool read = reader_document(body, max_depth, count_commit, &tally, error);
	g_autofree char *rough = forecast->largest_host;

	forecast->largest_host = host_canonical_domain(span_of(rough));
	buffer_clear(&tally.host);
	buffer_clear(&tally.scratch);
	return read;
}
