#include "fcgi/run_token.h"

#include "fcgi/base64.h"
#include "lib/api.h"

#include <sodium.h>

void claims_clear(Claims *claims)
{
	owner_clear(&claims->owner);
	g_clear_pointer(&claims->run_id, g_free);
	g_clear_pointer(&claims->sites, g_tree_unref);
}

void run_token_sign(const Keyring *keyring, const Claims *claims, Buffer *token)
{
	g_auto(Buffer) json = { 0 };
	guchar signature[SEAL_HASH_BYTES];

	buffer_add_char(&json, '{');
	owner_write(&json, &claims->owner);
	json_encode_count_member(&json, "expires_at", claims->expires_at);
	json_encode_text_member(&json, "run_id", claims->run_id);
	sites_write_names(&json, "sites", claims->sites);
	buffer_add_text(&json, claims->read_only ? ",\"read_only\":true}" : "}");
	buffer_add_text(token, API_RUN_PREFIX);
	base64_add(token, json.data, json.len);
	seal_hash(keyring_current(keyring), buffer_span(token), signature, sizeof signature);
	buffer_add_char(token, '.');
	base64_add(token, signature, sizeof signature);
}

static bool is_signed(const Keyring *keyring, Span text, Span encoded_signature)
{
	g_auto(Buffer) signature = { 0 };
	guchar expected[SEAL_HASH_BYTES];

	if (!base64_decode(&signature, encoded_signature) || signature.len != sizeof expected)
		return false;
	for (guint i = 0; i < keyring->len; i++) {
		seal_hash(keyring->pdata[i], text, expected, sizeof expected);
		if (sodium_memcmp(expected, signature.data, sizeof expected) == 0)
			return true;
	}
	return false;
}

static bool read_claims(Reader *reader, void *target, GError **error)
{
	static const Field fields[] = {
		OWNER_FIELDS(offsetof(Claims, owner)),
		{ "expires_at", shape_count, offsetof(Claims, expires_at), true },
		{ "run_id", shape_label, offsetof(Claims, run_id), false },
		{ "read_only", shape_boolean, offsetof(Claims, read_only), false },
		{ "sites", sites_read_names, offsetof(Claims, sites), false },
		{ 0 },
	};

	return shape_read(reader, fields, UNKNOWN_REFUSED, target, error);
}

bool run_token_verify(const Keyring *keyring, const char *token, gint64 now_s, Claims *claims, GError **error)
{
	const char *dot = strchr(token, '.');
	g_auto(Buffer) json = { 0 };

	if (!dot || !g_str_has_prefix(token, API_RUN_PREFIX) ||
	    !is_signed(keyring, span_between(token, dot), span_of(dot + 1)) ||
	    !base64_decode(&json, span_between(token + strlen(API_RUN_PREFIX), dot)) ||
	    !reader_document(buffer_span(&json), READER_MAX_DEPTH, read_claims, claims, NULL))
		return problem_set(
			error, PROBLEM_UNAUTHORIZED,
			"the run token is not one that this service made, or its key has been retired");
	return now_s < claims->expires_at ||
	       problem_set(error, PROBLEM_UNAUTHORIZED, "the run token has expired");
}
