#include "fcgi/request.h"

void request_clear(Request *request)
{
	claims_clear(&request->caller);
	buffer_clear(&request->body);
	buffer_clear(&request->headers);
	buffer_clear(&request->reply);
}

const char *request_param(const Request *request, const char *name)
{
	const char *value = FCGX_GetParam(name, request->fcgi->envp);

	return value ? value : "";
}

const char *request_id(const Request *request)
{
	const char *id = request_param(request, "AUTHSTATE_REQUEST_ID");

	return label_is_valid(id) ? id : NULL;
}

/* The value, if `param` is the "HTTP_NAME=value" of this header. */
static const char *header_value(const char *param, const char *name)
{
	if (strncmp(param, "HTTP_", strlen("HTTP_")) != 0)
		return NULL;
	for (param += strlen("HTTP_"); *name; name++, param++)
		if (*param != (*name == '-' ? '_' : g_ascii_toupper(*name)))
			return NULL;
	return *param == '=' ? param + 1 : NULL;
}

const char *request_header(const Request *request, const char *name, unsigned *count)
{
	const char *first = NULL;
	unsigned found = 0;

	for (char **param = request->fcgi->envp; *param; param++) {
		const char *value = header_value(*param, name);

		if (value && !found++)
			first = value;
	}
	if (count)
		*count = found;
	return first;
}

guint64 request_body_bytes(const Request *request)
{
	return g_ascii_strtoull(request_param(request, "CONTENT_LENGTH"), NULL, 10);
}

bool request_read_body(Request *request, GError **error)
{
	guint64 len = request_body_bytes(request);

	if (len > (guint64)request->limits->request_bytes)
		return problem_set(error, PROBLEM_REQUEST_TOO_LARGE,
		                   "the body is over the limit of %" G_GINT64_FORMAT " bytes per request",
		                   request->limits->request_bytes);
	request->body_read =
		FCGX_GetStr(buffer_extend(&request->body, len), (int)len, request->fcgi->in) == (int)len;
	return request->body_read ||
	       problem_set(error, PROBLEM_BAD_REQUEST, "the body is shorter than its Content-Length");
}
