#include "fcgi/router.h"

#include "fcgi/access.h"
#include "fcgi/routes.h"
#include "lib/api.h"

typedef struct {
	const char *method;
	const char *path;
	Need need;
	bool (*handle)(Request *request, GError **error);
} Route;

static const Route routes[] = {
	{ "GET", API_BASE API_SNAPSHOT, NEEDS_READ, snapshot_get },
	{ "POST", API_BASE API_COMMIT, NEEDS_WRITE, commit_post },
	{ "DELETE", API_BASE, NEEDS_INTERNAL, state_delete },
	{ "GET", API_BASE API_PROFILES, NEEDS_INTERNAL, profiles_get },
	{ "POST", API_BASE API_TOKENS, NEEDS_INTERNAL, tokens_post },
	{ "GET", API_HEALTH, NEEDS_NOTHING, health_get },
};

static const Route *find_route(Request *request, GError **error)
{
	const char *method = request_param(request, "REQUEST_METHOD"),
		   *path = request_param(request, "DOCUMENT_URI");

	for (const Route *route = routes; route < routes + G_N_ELEMENTS(routes); route++) {
		if (strcmp(route->path, path) != 0)
			continue;
		if (strcmp(route->method, strcmp(method, "HEAD") == 0 ? "GET" : method) == 0)
			return route;
		reply_header(request, "Allow", route->method);
		problem_set(error, PROBLEM_METHOD_NOT_ALLOWED, "%s takes %s", route->path, route->method);
		return NULL;
	}
	problem_set(error, PROBLEM_NOT_FOUND, "there is no route at this path");
	return NULL;
}

static bool dispatch(Request *request, GError **error)
{
	/* nginx asks first whether a run token is good, so that it reads no stranger's body. */
	if (*request_param(request, "AUTHSTATE_CHECK_ONLY")) {
		bool known = access_check(request, NEEDS_READ, error) ||
		             !g_error_matches(*error, PROBLEM, PROBLEM_UNAUTHORIZED);

		if (known)
			g_clear_error(error);
		request->status = 204;
		return known;
	}

	const Route *route = find_route(request, error);

	return route && access_check(request, route->need, error) &&
	       (strcmp(route->method, "GET") == 0 || request_read_body(request, error)) &&
	       route->handle(request, error);
}

void router_answer(Request *request)
{
	g_autoptr(GError) error = NULL;

	request->status = 200;
	if (!dispatch(request, &error)) {
		if (problem_info(error)->status >= 500) {
			/* The headers so far describe a reply that will not be sent. */
			buffer_truncate(&request->headers, 0);
			command_say("%s: %s", problem_info(error)->code, error->message);
		}
		reply_problem(request, error);
	}

	/* Locks go before the client is served, however slow it is. */
	db_finish(request->store->db);
	reply_send(request);
}
