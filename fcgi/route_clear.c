#include "fcgi/routes.h"

typedef struct {
	Sites *sites; /* NULL for everything */
	bool all_profiles, all_profiles_given;
} Extent;

static void extent_clear(Extent *extent)
{
	g_clear_pointer(&extent->sites, g_tree_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Extent, extent_clear)

/* Anything unclear is refused: a mistyped query must not clear more than was meant. */
static bool read_parameter(Extent *extent, const char *name, const char *value, GError **error)
{
	if (strcmp(name, "site") == 0) {
		if (!extent->sites)
			extent->sites = sites_new();
		return sites_add(extent->sites, span_of(value), 1) ||
		       problem_set(error, PROBLEM_INVALID_QUERY, "site must be " SITE_RULE);
	}
	if (strcmp(name, "all_profiles") != 0)
		return problem_set(error, PROBLEM_INVALID_QUERY,
		                   "the query may hold only site and all_profiles");
	if (extent->all_profiles_given)
		return problem_set(error, PROBLEM_INVALID_QUERY, "all_profiles was sent more than once");
	extent->all_profiles_given = true;
	extent->all_profiles = g_ascii_strcasecmp(value, "true") == 0;
	return extent->all_profiles || g_ascii_strcasecmp(value, "false") == 0 ||
	       problem_set(error, PROBLEM_INVALID_QUERY, "all_profiles must be true or false");
}

static bool read_query(const char *query, Extent *extent, GError **error)
{
	GUriParamsIter parameters;
	g_autoptr(GError) malformed = NULL;

	g_uri_params_iter_init(&parameters, query, -1, "&", G_URI_PARAMS_NONE);
	for (;;) {
		g_autofree char *name = NULL, *value = NULL;

		if (!g_uri_params_iter_next(&parameters, &name, &value, &malformed))
			return !malformed || problem_set(error, PROBLEM_INVALID_QUERY,
			                                 "the query must be name=value pairs");
		if (!read_parameter(extent, name, value, error))
			return false;
	}
}

static bool clear_profile(Request *request, char *name, Sites *sites, AfterSave after, GError **error)
{
	Store *store = request->store;
	Owner owner = request->caller.owner;
	bool callers = strcmp(name, owner.names[OWNER_PROFILE]) == 0;

	owner.names[OWNER_PROFILE] = name;

	g_autoptr(Profile) profile = store_lock(store, &owner, sites ? HEAD_NEEDED : HEAD_DISPENSABLE,
	                                        sites ? WITH_ROWS : WITHOUT_ROWS, error);

	return profile && store_clear(store, profile, sites, error) &&
	       (!callers || reply_snapshot(request, profile, true, NULL, error)) &&
	       store_save(store, profile, NULL, after, error);
}

static bool clear_all_profiles(Request *request, Sites *sites, GError **error)
{
	const Owner *owner = &request->caller.owner;

	store_lock_user(request->store, owner);

	const PGresult *heads = store_list(request->store, owner, error);

	if (!heads || !clear_profile(request, owner->names[OWNER_PROFILE], sites, THEN_CONTINUE, error))
		return false;
	for (int i = 0; i < PQntuples(heads); i++) {
		char *name = PQgetvalue(heads, i, COLUMN_PROFILE);

		if (strcmp(name, owner->names[OWNER_PROFILE]) != 0 &&
		    !clear_profile(request, name, sites, THEN_CONTINUE, error))
			return false;
	}

	/* A run may be under way on a profile that it has not committed to yet. */
	return clear_profile(request, PROFILE_INHERITED, sites, THEN_COMMIT, error);
}

bool state_delete(Request *request, GError **error)
{
	g_auto(Extent) extent = { 0 };

	if (request->body.len && !span_is(buffer_span(&request->body), "{}"))
		return problem_set(error, PROBLEM_INVALID_QUERY,
		                   "a clear takes no body; put site and all_profiles in the query");
	if (!read_query(request_param(request, "QUERY_STRING"), &extent, error))
		return false;
	store_begin(request->store, &request->caller.owner);
	if (extent.all_profiles)
		return clear_all_profiles(request, extent.sites, error);
	return clear_profile(request, request->caller.owner.names[OWNER_PROFILE], extent.sites, THEN_COMMIT,
	                     error);
}
