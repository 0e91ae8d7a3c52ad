#include "cdp-agent/guard/mask.h"

#include "cdp-agent/guard/conceal.h"
#include "cdp-agent/guard/tokens.h"
#include "cdp-agent/session/frame.h"

#define PASSWORD_MIN_BYTES 4
#define PASSWORD_MAX_BYTES 4096
#define PASSWORDS_MAX_BYTES ((size_t)16 * 1024 * 1024)

/* Tokens that have been replaced are kept until there are this many bytes more of them than of the rest. */
#define OLD_TOKENS_BYTES ((size_t)1024 * 1024)

#define PAGE_PATIENCE_MS 1000

struct Mask {
	Host *host;

	GMutex lock;
	Secrets *passwords;
	Secrets *tokens, *old_tokens;
	size_t stored_bytes; /* of `tokens`, when it held the stored ones alone */
	int revision;        /* of the logins that have been read */
};

Mask *mask_new(Host *host)
{
	return g_memdup2(&(Mask){ .host = host,
	                          .passwords = secrets_new(),
	                          .tokens = secrets_new(),
	                          .old_tokens = secrets_new(),
	                          .revision = -1 },
	                 sizeof(Mask));
}

void mask_free(Mask *mask)
{
	secrets_free(mask->passwords);
	secrets_free(mask->tokens);
	secrets_free(mask->old_tokens);
	g_free(mask);
}

void mask_see_password(Mask *mask, Span before, Span password)
{
	LOCKED(&mask->lock);

	if (password.len < PASSWORD_MIN_BYTES || password.len > PASSWORD_MAX_BYTES ||
	    secrets_bytes(mask->passwords) > PASSWORDS_MAX_BYTES)
		return;
	secrets_remove(mask->passwords, before);
	secrets_add(mask->passwords, password);
}

/* Of a cookie, or anything else with a name and a value. */
static void collect_item(Secrets *tokens, Span item)
{
	g_auto(Buffer) scratch = { 0 };
	Span value = json_get(item, "value");

	if (json_type_of(value) == JSON_STRING)
		tokens_collect(tokens, json_get(item, "name"), json_text(value, &scratch));
}

static void collect_logins(const State *logins, void *tokens)
{
	g_auto(Buffer) scratch = { 0 };

	STATE_FOR_EACH(entry, logins) {
		if (entry->scope.kind == KIND_COOKIES)
			collect_item(tokens, entry->value);
		else if (json_type_of(entry->value) == JSON_STRING)
			tokens_collect(tokens, entry->name, json_text(entry->value, &scratch));
		else
			tokens_collect(tokens, SPAN_NONE, entry->value);
	}
}

static void catch_up(Mask *mask)
{
	int revision = g_atomic_int_get(&mask->host->revision);
	bool is_full = secrets_bytes(mask->tokens) > mask->stored_bytes * 2 + OLD_TOKENS_BYTES;

	if (is_full) {
		secrets_free(mask->old_tokens);
		mask->old_tokens = mask->tokens;
		mask->tokens = secrets_new();
	}
	if (is_full || revision != mask->revision)
		mask->host->read_logins(mask->host, collect_logins, mask->tokens);
	if (is_full || mask->revision < 0)
		mask->stored_bytes = secrets_bytes(mask->tokens);
	mask->revision = revision;
}

static bool may_hold_token(const GString *text)
{
	return tokens_may_be_in((Span){ text->str, text->len });
}

void mask_read_page(Mask *mask, Page *page, const GString *text)
{
	if (!may_hold_token(text))
		return;

	Task brief = { .deadline = deadline_in(PAGE_PATIENCE_MS) };
	CdpCall *sent = cdp_send(page->cdp, page->channel, "Network.getCookies", NULL);
	Frame *top = frame_of_page(page, &brief, NULL);
	g_autoptr(CdpCall) storage = top ? frame_call(top, &brief, "stored", NULL, NULL) : NULL;
	g_autoptr(CdpCall) cookies = page_await(page, &brief, sent, NULL);
	LOCKED(&mask->lock);

	JSON_FOR_EACH(cookie, cookies ? cdp_result(cookies, "cookies") : SPAN_NONE)
		collect_item(mask->tokens, cookie);
	JSON_FOR_EACH(item, storage ? frame_result(storage, "items") : SPAN_NONE)
		collect_item(mask->tokens, item);
}

void mask_apply(Mask *mask, const Secrets *own, GString *text)
{
	LOCKED(&mask->lock);

	if (may_hold_token(text))
		catch_up(mask);
	conceal(text, (const Secrets *const[]){ own, mask->passwords, mask->tokens, mask->old_tokens, NULL });
}
