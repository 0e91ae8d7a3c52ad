#include "cdp-agent/formats/netscape.h"

#include "cdp-agent/formats/dialects.h"
#include "common/file.h"
#include "lib/key.h"

#define HEADER "# Netscape HTTP Cookie File"
#define HTTP_ONLY "#HttpOnly_"

enum {
	FIELD_DOMAIN,
	FIELD_SUBDOMAINS,
	FIELD_PATH,
	FIELD_SECURE,
	FIELD_EXPIRY,
	FIELD_NAME,
	FIELD_VALUE,
	FIELD_COUNT
};

static bool take_word(Span *text, const char *word)
{
	size_t len = strlen(word);

	return text->len >= len && g_ascii_strncasecmp(text->data, word, len) == 0 &&
	       span_take(text, len).data;
}

/* The last field takes the rest of the line. Returns how many there are. */
static size_t split(Span line, Span fields[FIELD_COUNT])
{
	size_t count = 0;

	for (const char *tab; count < FIELD_VALUE && line.len && (tab = memchr(line.data, '\t', line.len));) {
		fields[count++] = span_take(&line, (size_t)(tab - line.data));
		span_take(&line, 1);
	}
	fields[count++] = line;
	return count;
}

static bool read_flag(Span field, const char *which, bool *flag, GError **error)
{
	Span text = span_trim(field);

	*flag = take_word(&text, "TRUE");
	return ((*flag || take_word(&text, "FALSE")) && !text.len) ||
	       problem_set(error, PROBLEM_INVALID_BODY, "the %s must be TRUE or FALSE", which);
}

/* Python leaves it empty for a session. */
static bool read_expiry(Span field, Draft *draft, GError **error)
{
	return !span_trim(field).len || draft_set_expiry(draft, field) ||
	       problem_set(error, PROBLEM_INVALID_BODY,
	                   "the fifth field (expiry) must be a number of seconds");
}

static bool read_line(Span line, Transfer *transfer, GError **error)
{
	g_auto(Draft) draft = { 0 };
	Span fields[FIELD_COUNT] = { 0 };
	bool subdomains;

	while (take_word(&line, " "))
		continue;
	draft.http_only = take_word(&line, HTTP_ONLY);
	if (!span_trim(line).len || span_trim(line).data[0] == '#')
		return true;

	/* An editor may have removed the tab before an empty value. */
	if (split(line, fields) <= FIELD_NAME)
		return problem_set(
			error, PROBLEM_INVALID_BODY,
			"expected JSON, or the seven tab-separated fields of cookies.txt, in UTF-8");
	if (!read_flag(fields[FIELD_SUBDOMAINS], "second field (subdomains)", &subdomains, error) ||
	    !read_flag(fields[FIELD_SECURE], "fourth field (secure)", &draft.secure, error) ||
	    !read_expiry(fields[FIELD_EXPIRY], &draft, error))
		return false;
	buffer_add(&draft.domain, span_trim(fields[FIELD_DOMAIN]));
	buffer_add(&draft.path, span_trim(fields[FIELD_PATH]));
	buffer_add(&draft.name, fields[FIELD_NAME]);
	buffer_add(&draft.value, fields[FIELD_VALUE]);
	draft_set_subdomains(&draft, subdomains);
	if (draft_settle(&draft, transfer))
		dialects_put(&draft, transfer);
	return true;
}

bool netscape_read(Span text, Transfer *transfer, GError **error)
{
	for (size_t number = 1; text.len; number++) {
		if (!read_line(file_skip_mark(span_take_line(&text)), transfer, error)) {
			g_prefix_error(error, "line %zu: ", number);
			return false;
		}
	}
	return true;
}

/* Settling has seen to it that no field holds a tab or a line end. */
static void write_line(Buffer *out, const Draft *draft)
{
	Span domain = buffer_span(&draft->domain);

	/* curl matches an IPv6 address only without its brackets. */
	if (take_word(&domain, "["))
		domain.len--;
	buffer_add_text(out, draft->http_only ? "\n" HTTP_ONLY : "\n");
	buffer_add(out, domain);
	buffer_printf(out, "\t%s\t%s\t%s\t%" G_GINT64_FORMAT "\t", domain.data[0] == '.' ? "TRUE" : "FALSE",
	              draft->path.data, draft->secure ? "TRUE" : "FALSE", (gint64)MAX(draft->expires, 0));
	buffer_add(out, buffer_span(&draft->name));
	buffer_add_char(out, '\t');
	buffer_add(out, buffer_span(&draft->value));
}

static void write_cookie(Buffer *out, const Entry *cookie, Transfer *transfer)
{
	g_auto(Draft) draft = { 0 };

	/* Written as a plain cookie, it would be sent where it does not belong. */
	if (key_partition(cookie).len) {
		transfer_remark_on(transfer, cookie, REASON_NOT_IN_FORMAT);
		return;
	}
	if (!dialects_draft_stored(cookie, &draft, transfer))
		return;
	if (draft.same_site)
		draft_remark(&draft, transfer, REASON_SAME_SITE_LOST);
	write_line(out, &draft);
	transfer_put(transfer, cookie);
}

void netscape_write(Buffer *out, const State *state, Transfer *transfer)
{
	buffer_add_text(out, HEADER);
	STATE_FOR_EACH_IN(cookie, state, SCOPE_ALL(KIND_COOKIES))
		write_cookie(out, cookie, transfer);
	transfer_leave_storage(transfer, state);
}
