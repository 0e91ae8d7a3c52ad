#include "fcgi/routes.h"

#include "fcgi/forecast.h"
#include "fcgi/patch.h"
#include "lib/api.h"

/* A smaller body is quick to refuse even after it has been merged. */
#define FORECAST_FROM_BYTES ((size_t)4 * 1024 * 1024)

static bool host_too_large(Request *request, const char *host, GError **error)
{
	reply_header(request, API_HOST_HEADER, host);
	return problem_set(error, PROBLEM_HOST_TOO_LARGE,
	                   "%s would be over the limit of %" G_GINT64_FORMAT " bytes per host", host,
	                   request->limits->host_bytes);
}

static bool profile_too_large(const Request *request, GError **error)
{
	return problem_set(error, PROBLEM_PROFILE_TOO_LARGE,
	                   "the state would be over the limit of %" G_GINT64_FORMAT " bytes per profile",
	                   request->limits->profile_bytes);
}

/* Refuses a new_state that is over a limit by itself, before time and memory go into building it. */
static bool check_forecast(Request *request, GError **error)
{
	const Limits *limits = request->limits;
	g_auto(Forecast) forecast = { 0 };

	if (!forecast_commit(buffer_span(&request->body), (unsigned)limits->depth, &forecast, error))
		return false;
	if (forecast.host_bytes <= limits->host_bytes && forecast.profile_bytes <= limits->profile_bytes)
		return true;

	/* What was stored under a higher limit may be sent back. */
	store_begin(request->store, &request->caller.owner);

	g_autoptr(Profile) stored =
		store_lock(request->store, &request->caller.owner, HEAD_NEEDED, WITHOUT_ROWS, error);

	db_finish(request->store->db);
	if (!stored)
		return false;
	if (forecast.largest_host && forecast.host_bytes > MAX(limits->host_bytes, stored->size))
		return host_too_large(request, forecast.largest_host, error);
	return forecast.profile_bytes <= MAX(limits->profile_bytes, stored->size) ||
	       profile_too_large(request, error);
}

static bool prefers_minimal(const Request *request)
{
	const char *header = request_header(request, "Prefer", NULL);
	g_auto(GStrv) preferences = g_strsplit_set(header ? header : "", ",;", -1);

	for (char **preference = preferences; *preference; preference++)
		if (g_ascii_strcasecmp(g_strstrip(*preference), "return=minimal") == 0)
			return true;
	return false;
}

/* No host can come to hold more than what is stored and what was sent. */
static bool needs_weighing(const Request *request, const Profile *profile)
{
	return profile->size + (gint64)request->body.len > request->limits->host_bytes;
}

/* A host or a profile that is over its limit, because that was lowered, may still shrink. */
static bool apply(Request *request, Profile *profile, Patch *patch, GError **error)
{
	const Limits *limits = request->limits;
	gint64 room = MAX(limits->profile_bytes, profile->size);
	g_auto(Forecast) forecast = { 0 };

	if (needs_weighing(request, profile) && !patch_weigh(patch, &forecast, error))
		return false;
	if (forecast.host_bytes > limits->host_bytes)
		return host_too_large(request, forecast.largest_host, error);
	if (forecast.profile_bytes > room)
		return profile_too_large(request, error);
	return patch_apply(patch, error) && (profile->size <= room || profile_too_large(request, error));
}

static bool commit_to(Request *request, Profile *profile, const Delta *delta, bool minimal, GError **error)
{
	Store *store = request->store;
	const Commit *commit = delta_commit(delta);
	bool repeated = history_has_applied(&profile->history, commit);
	g_autoptr(Patch) patch =
		repeated ? NULL : patch_new(profile, delta, request->caller.sites, request->received_ms);

	if (patch && needs_weighing(request, profile))
		patch_prepare_weighing(patch);
	if (minimal ? !store_load_wanted(store, profile, error) : !profile_check_rows(profile, error))
		return false;
	if (minimal)
		reply_header(request, "Preference-Applied", "return=minimal");
	if (repeated)
		return reply_snapshot(request, profile, !minimal, NULL, error);
	if (!apply(request, profile, patch, error))
		return false;
	history_add_commit(&profile->history, commit);
	profile_seal(profile, store->keys->keyring);

	/* The reply comes first, so that nothing can fail once the commit is made. */
	return reply_snapshot(request, profile, !minimal, delta, error) &&
	       store_save(store, profile, request->caller.run_id, THEN_COMMIT, error);
}

bool commit_post(Request *request, GError **error)
{
	if (request->body.len > FORECAST_FROM_BYTES && !check_forecast(request, error))
		return false;

	g_autoptr(Delta) delta =
		delta_read(buffer_span(&request->body), (unsigned)request->limits->depth, error);

	if (!delta)
		return false;
	if (!request->caller.run_id)
		request->caller.run_id = g_strdup(delta_commit(delta)->run_id);
	store_begin(request->store, &request->caller.owner);

	bool minimal = prefers_minimal(request);
	g_autoptr(Profile) profile = store_lock(request->store, &request->caller.owner, HEAD_NEEDED,
	                                        minimal ? WITHOUT_ROWS : WITH_ROWS, error);

	return profile && history_check_base(&profile->history, delta_commit(delta), error) &&
	       commit_to(request, profile, delta, minimal, error);
}
