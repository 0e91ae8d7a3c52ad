#include "fcgi/routes.h"

#define DEFAULT_TTL_S 3600
#define MAX_TTL_S (30 * 24 * 3600)

static bool read_ttl(Reader *reader, void *target, GError **error)
{
	gint64 *ttl_s = target;

	return (json_count(reader_take(reader), ttl_s) && *ttl_s >= 1 && *ttl_s <= (gint64)MAX_TTL_S) ||
	       problem_set(error, PROBLEM_INVALID_BODY, " must be a whole number from 1 to %d", MAX_TTL_S);
}

/* An empty list could mean no site or every site. */
static bool read_sites(Reader *reader, void *target, GError **error)
{
	return sites_read_names(reader, target, error) &&
	       (g_tree_nnodes(*(Sites **)target) ||
	        shape_expected(error, "left out, or name at least one site"));
}

/* Leaves the time to live in `expires_at`. */
static bool read_order(Reader *reader, void *target, GError **error)
{
	static const Field fields[] = {
		{ "ttl_seconds", read_ttl, offsetof(Claims, expires_at), false },
		{ "run_id", shape_label, offsetof(Claims, run_id), false },
		{ "read_only", shape_boolean, offsetof(Claims, read_only), false },
		{ "sites", read_sites, offsetof(Claims, sites), false },
		{ 0 },
	};

	return shape_read(reader, fields, UNKNOWN_REFUSED, target, error);
}

bool tokens_post(Request *request, GError **error)
{
	g_auto(Claims) claims = { .expires_at = DEFAULT_TTL_S };
	g_auto(Buffer) token = { 0 };

	/* Ignoring ?read_only=true would give a token more power than was meant. */
	if (*request_param(request, "QUERY_STRING"))
		return problem_set(error, PROBLEM_INVALID_QUERY,
		                   "a token's limits go in the body, not the query");
	if (request->body.len &&
	    !reader_document(buffer_span(&request->body), (unsigned)request->limits->depth, read_order,
	                     &claims, error))
		return false;
	claims.expires_at += (request->received_ms + 999) / 1000;
	request->caller.run_id = g_strdup(claims.run_id);
	owner_fill(&claims.owner, &request->caller.owner);
	run_token_sign(request->store->keys->keyring, &claims, &token);
	if (token.len > RUN_TOKEN_MAX_CHARS)
		return problem_set(error, PROBLEM_INVALID_BODY,
		                   "/sites would put the token over the limit of %d characters",
		                   RUN_TOKEN_MAX_CHARS);
	reply_json(request, jsonc_object("token", jsonc_text(buffer_span(&token)), "expires_at",
	                                 json_object_new_int64(claims.expires_at), NULL));
	return true;
}
