#include "fcgi/reply.h"

#include "fcgi/wire.h"
#include "lib/api.h"

static const char *status_phrase(int status)
{
	static const char *const phrases[] = {
		[200] = "OK",
		[204] = "No Content",
		[304] = "Not Modified",
		[400] = "Bad Request",
		[401] = "Unauthorized",
		[403] = "Forbidden",
		[404] = "Not Found",
		[405] = "Method Not Allowed",
		[409] = "Conflict",
		[413] = "Content Too Large",
		[500] = "Internal Server Error",
		[503] = "Service Unavailable",
	};

	return phrases[status];
}

void reply_header(Request *request, const char *name, const char *value)
{
	buffer_add_text(&request->headers, name);
	buffer_add_text(&request->headers, ": ");
	buffer_add_text(&request->headers, value);
	buffer_add_text(&request->headers, "\r\n");
}

void reply_json(Request *request, json_object *value)
{
	buffer_truncate(&request->reply, 0);
	buffer_add(&request->reply, jsonc_span(value));
	json_object_put(value);
}

/* The database's own words are for the operator's log: they name hosts and accounts. */
static const char *public_detail(const GError *error)
{
	if (g_error_matches(error, PROBLEM, PROBLEM_DATABASE_UNAVAILABLE))
		return "the database is unavailable; authstated's log says why. It is safe to try again";
	if (error->domain != PROBLEM || error->code == PROBLEM_INTERNAL)
		return "the request failed; authstated's log says why";
	return error->message;
}

void reply_problem(Request *request, const GError *error)
{
	const ProblemInfo *info = problem_info(error);

	request->status = info->status;
	request->reply_type = "application/problem+json";
	if (info->status == 401)
		reply_header(request, "WWW-Authenticate", "Bearer");
	if (info->status == 503)
		reply_header(request, "Retry-After", "1");
	reply_json(request, jsonc_object("title", jsonc_string(status_phrase(info->status)), "status",
	                                 json_object_new_int(info->status), "code", jsonc_string(info->code),
	                                 "detail", jsonc_string(public_detail(error)), NULL));
}

char *reply_etag_suffix(const Request *request)
{
	if (!request->caller.sites)
		return g_strdup("\"");

	/* Callers limited to different sites see different states at one revision. */
	g_auto(Buffer) names = { 0 };

	sites_write_names(&names, "", request->caller.sites);

	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, names.data, -1);

	return g_strdup_printf(".%.16s\"", hash);
}

static void add_snapshot_headers(Request *request, const Profile *profile)
{
	g_autofree char *suffix = reply_etag_suffix(request);
	g_autofree char *etag = g_strconcat("\"", profile->revision, suffix, NULL);

	reply_header(request, "ETag", etag);
	reply_header(request, owner_parts[OWNER_PROFILE].header, profile->owner.names[OWNER_PROFILE]);
}

void reply_not_modified(Request *request, const Profile *profile)
{
	request->status = 304;
	add_snapshot_headers(request, profile);
}

bool reply_snapshot(Request *request, Profile *profile, bool with_state, const Delta *delta, GError **error)
{
	const History *history = &profile->history;
	/* A caller limited to some sites learns of no other, not even that it was cleared. */
	g_autoptr(Sites) cleared = sites_within(history->cleared_sites, request->caller.sites);
	Buffer *out = &request->reply;

	buffer_add_char(out, '{');
	owner_write(out,
	            &(Owner){ { profile->owner.names[OWNER_TENANT], profile->owner.names[OWNER_USER] } });
	json_encode_count_member(out, "version", history->version);
	json_encode_count_member(out, "schema_version", API_SCHEMA_VERSION);
	if (history->cleared_at_version)
		json_encode_count_member(out, "cleared_at_version", history->cleared_at_version);
	sites_write_versions(out, "cleared_sites", cleared);
	sites_write_names(out, "sites", request->caller.sites);
	if (delta)
		delta_write_skipped(delta, out);
	if (with_state) {
		json_encode_name(out, "state");
		if (!profile_write_state(profile, request->caller.sites, out, error))
			return false;
	}
	buffer_add_char(out, '}');
	add_snapshot_headers(request, profile);
	return true;
}

void reply_send(Request *request)
{
	Span body = buffer_span(&request->reply);
	const char *id = request_id(request);
	Buffer *headers = &request->headers;

	buffer_printf(headers, "Status: %d %s\r\nCache-Control: no-store\r\n", request->status,
	              status_phrase(request->status));
	if (id)
		reply_header(request, "X-Request-Id", id);
	if (body.len)
		buffer_printf(headers, "Content-Type: %s\r\nContent-Length: %zu\r\n",
		              request->reply_type ? request->reply_type : "application/json", body.len + 1);
	buffer_add_text(headers, "\r\n");
	wire_send(request->fcgi, (Span[]){ buffer_span(headers), body, span_of("\n") }, body.len ? 3 : 1);
	wire_close(request->fcgi, request->body_read || !request_body_bytes(request));
}
