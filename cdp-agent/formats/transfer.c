#include "cdp-agent/formats/transfer.h"

#include "lib/key.h"

const ReasonInfo reasons[REASON_COUNT] = {
	[REASON_EXPIRED] = { "expired", "the expiry has passed", false },
	[REASON_BAD_DOMAIN] = { "bad_domain", "the domain is missing or is no host name", false },
	[REASON_BAD_TEXT] = { "bad_text", "Chromium refuses such a name or value", false },
	[REASON_BAD_PATH] = { "bad_path", "Chromium refuses such a path", false },
	[REASON_BAD_PARTITION] = { "bad_partition", "the partition is no http or https site", false },
	[REASON_NOT_UTF8] = { "not_utf8", "CDP cannot carry a cookie that is not UTF-8", false },
	[REASON_TOO_LONG] = { "too_long", "name and value are over Chromium's 4096 bytes", false },
	[REASON_BAD_ORIGIN] = { "bad_origin", "the origin is not http or https", false },
	[REASON_REPEATED] = { "repeated", "a later entry has the same key, and counts", false },
	[REASON_NOT_CARRIED] = { "not_carried", "authstate does not read this member", false },
	[REASON_NOT_IN_FORMAT] = { "not_in_format", "this format has no place for it", false },
	[REASON_EXTENDED] = { "extended",
	                      "it holds values, such as Blobs or keys, that Playwright cannot decode",
	                      false },
	[REASON_MALFORMED] = { "malformed", "it was stored with a member of the wrong type", false },
	[REASON_SITE_NOT_ALLOWED] = { "site_not_allowed", "the run token is limited to other sites", false },
	[REASON_TRIMMED] = { "trimmed", "space around the name or value was removed", true },
	[REASON_DOMAIN] = { "domain", "the domain was respelled as Chromium spells it", true },
	[REASON_EXPIRY] = { "expiry", "the expiry was in milliseconds, or after the year 9999", true },
	[REASON_PREFIX] = { "prefix", "it was given the attributes that its name's prefix demands", true },
	[REASON_PARTITION_SECURE] = { "partition_secure", "a partitioned cookie was made Secure", true },
	[REASON_SAME_SITE] = { "same_site", "SameSite=None without Secure was unset", true },
	[REASON_SAME_SITE_UNKNOWN] = { "same_site_unknown", "a SameSite that no browser knows was unset",
	                               true },
	[REASON_SAME_SITE_LOST] = { "same_site_lost", "this format has no place for SameSite", true },
};

static void remark_clear(void *data)
{
	Remark *remark = data;

	g_free(remark->kind);
	g_free(remark->scope);
	g_free(remark->name);
}

Transfer transfer_of(Sites *sites, gint64 now_ms)
{
	Transfer transfer = { state_new(), sites, now_ms, g_array_new(FALSE, FALSE, sizeof(Remark)) };

	g_array_set_clear_func(transfer.remarks, remark_clear);
	return transfer;
}

void transfer_clear(Transfer *transfer)
{
	state_replace(&transfer->state, NULL);
	g_clear_pointer(&transfer->remarks, g_array_unref);
}

void transfer_remark(Transfer *transfer, Span kind, Span scope, Span name, Reason reason)
{
	g_autofree char *whole = scope.data ? g_strndup(scope.data, scope.len) : NULL;

	if (whole && !sites_cover(transfer->sites, whole))
		return;

	Remark remark = { problem_quote(kind), whole ? problem_quote(scope) : NULL,
		          name.data ? problem_quote(name) : NULL, reason };

	g_array_append_val(transfer->remarks, remark);
}

void transfer_remark_on(Transfer *transfer, const Entry *key, Reason reason)
{
	transfer_remark(transfer, span_of(kinds[key->scope.kind].member), span_of(key->scope.name),
	                key_label(key), reason);
}

void transfer_put(Transfer *transfer, const Entry *entry)
{
	if (!sites_cover(transfer->sites, entry->scope.name))
		return;

	const Entry *earlier = state_find(transfer->state, entry);

	if (earlier && !entry_same_value(earlier, entry))
		transfer_remark_on(transfer, entry, REASON_REPEATED);
	state_put(transfer->state, entry);
}

void transfer_leave_storage(Transfer *transfer, const State *state)
{
	STATE_FOR_EACH_SCOPE(scope, state)
		if (scope->kind != KIND_COOKIES)
			transfer_remark_on(transfer, &(Entry){ .scope = *scope }, REASON_NOT_IN_FORMAT);
}
