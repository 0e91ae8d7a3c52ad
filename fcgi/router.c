#include "fcgi/router.h"

#include "fcgi/access.h"
#include "fcgi/request_log.h"
#include "fcgi/routes.h"
#include "lib/api.h"

typedef struct {
	const char *name;
	const char *method;
	const char *path;
	Need need;
	bool (*handle)(Request *request, GError **error);
} Route;

static const Route routes[] = {
	{ "snapshot", "GET", API_BASE API_SNAPSHOT, NEEDS_READ, snapshot_get },
	{ "commit", "POST", API_BASE API_COMMIT, NEEDS_WRITE, commit_post },
	{ "clear", "DELETE", API_BASE, NEEDS_INTERNAL, state_delete },
	{ "profiles", "GET", API_BASE API_PROFILES, NEEDS_INTERNAL, profiles_get },
	{ "tokens", "POST", API_BASE API_TOKENS, NEEDS_INTERNAL, tokens_post },
	{ "health", "GET", API_HEALTH, NEEDS_NOTHING, health_get },
	{ "metrics", "GET", API_METRICS, NEEDS_OPERATOR, metrics_get },
};

/* The number of a request that reached no route. */
#define NO_ROUTE G_N_ELEMENTS(routes)
G_STATIC_ASSERT(NO_ROUTE < METRICS_MAX_ROUTES);

const char *router_name(size_t number)
{
	return number < NO_ROUTE ? routes[number].name : number == NO_ROUTE ? "none" : NULL;
}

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

/* nginx asks first whether a run token is good, so that it reads no stranger's body. */
static bool check_token(Request *request, GError **error)
{
	bool known = access_check(request, NEEDS_READ, error) ||
	             !g_error_matches(*error, PROBLEM, PROBLEM_UNAUTHORIZED);

	if (known)
		g_clear_error(error);
	request->status = 204;
	return known;
}

static bool dispatch(Request *request, size_t *number, GError **error)
{
	const Route *route = find_route(request, error);

	if (!route)
		return false;
	*number = (size_t)(route - routes);
	request->status = 200;
	return access_check(request, route->need, error) &&
	       (strcmp(route->method, "GET") == 0 || request_read_body(request, error)) &&
	       route->handle(request, error);
}

void router_answer(Request *request)
{
	gint64 started_us = g_get_monotonic_time();
	bool check_only = *request_param(request, "AUTHSTATE_CHECK_ONLY");
	g_autoptr(GError) error = NULL;
	size_t number = NO_ROUTE;

	if (!(check_only ? check_token(request, &error) : dispatch(request, &number, &error))) {
		/* The headers so far describe a reply that will not be sent. */
		if (problem_info(error)->status >= 500)
			buffer_truncate(&request->headers, 0);
		reply_problem(request, error);
	}

	/* Locks go before the client is served, however slow it is. */
	db_finish(request->store->db);

	/* A request whose token passed its check comes again, and is recorded then. */
	if (!check_only || error) {
		Served served = { number, error, g_get_monotonic_time() - started_us, request->body.len,
			          request->reply.len };

		metrics_count_request(request->metrics, &served);
		request_log(request, router_name(number), &served);
	}
	reply_send(request);
}
