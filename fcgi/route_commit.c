#include "fcgi/routes.h"

#include "fcgi/forecast.h"
#include "lib/api.h"
#include "lib/host.h"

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

	g_autoptr(Profile) stored = store_lock(request->store, &request->caller.owner, HEAD_NEEDED, error);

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

/* The row that each change goes to, or NULL for one that is skipped already. */
static Row **find_rows(Profile *profile, const GArray *changes)
{
	Row **rows = g_new0(Row *, changes->len), *row = NULL;
	const char *scope = NULL;

	for (guint i = 0; i < changes->len; i++) {
		const Change *change = &g_array_index(changes, Change, i);

		if (change->skip)
			continue;
		if (change->entry->scope.name != scope) {
			scope = change->entry->scope.name;
			row = profile_row_for(profile, scope);
		}
		rows[i] = row;
	}
	return rows;
}

/* Adds to a host's running total, which `totals` keeps as the `ms` of one nameless entry for each host. */
static void count_for_host(State *totals, Scope scope, gint64 bytes)
{
	Span host = host_of(scope.name);
	g_autofree char *name = g_strndup(host.data, host.len);
	Entry key = { .scope = { KIND_COOKIES, name } };
	const Entry *total = state_find(totals, &key);

	state_put_key(totals, &key, (total ? total->ms : 0) + bytes);
}

static gint64 size_in(const State *state, const Entry *key)
{
	const Entry *entry = state_find(state, key);

	return entry ? (gint64)entry_size(entry) : 0;
}

/* A host that is over the limit, because the limit was lowered, may still shrink. */
static bool check_hosts(Request *request, const Profile *profile, const State *growth, GError **error)
{
	g_autoptr(State) sizes = state_new();

	TREE_FOR_EACH(node, profile->rows) {
		const Row *row = g_tree_node_value(node);

		if (!row->changed)
			continue;
		STATE_FOR_EACH_SCOPE(scope, row->state) {
			size_t bytes = 0;

			STATE_FOR_EACH_IN(entry, row->state, *scope)
				bytes += entry_size(entry);
			count_for_host(sizes, *scope, (gint64)bytes);
		}
	}
	STATE_FOR_EACH(host, growth)
		if (host->ms > 0 && state_find(sizes, host)->ms > request->limits->host_bytes)
			return host_too_large(request, host->scope.name, error);
	return true;
}

static bool apply(Request *request, Profile *profile, const Commit *commit, GArray *changes, Row **rows,
                  GError **error)
{
	bool base_is_current = commit->base_version == profile->history.version;
	g_autoptr(State) growth = state_new();
	gint64 size_before = profile->size;

	for (guint i = 0; i < changes->len; i++) {
		Change *change = &g_array_index(changes, Change, i);

		if (!rows[i])
			continue;

		State *current = profile_row_state(profile, rows[i], error);

		if (!current)
			return false;

		gint64 before = size_in(current, change->entry);

		if (!merge_apply(current, change, base_is_current, request->received_ms))
			continue;
		rows[i]->changed = true;
		count_for_host(growth, change->entry->scope, size_in(current, change->entry) - before);
	}
	if (!check_hosts(request, profile, growth, error))
		return false;
	history_add_commit(&profile->history, commit);
	profile_seal(profile, request->store->keys->keyring);
	return profile->size <= MAX(request->limits->profile_bytes, size_before) ||
	       profile_too_large(request, error);
}

static bool commit_to(Request *request, Profile *profile, const Commit *commit, GArray *changes,
                      GError **error)
{
	Store *store = request->store;
	bool minimal = prefers_minimal(request), repeated = history_has_applied(&profile->history, commit);

	if (repeated)
		g_array_set_size(changes, 0);
	history_fence(&profile->history, commit, changes);

	g_autofree Row **rows = find_rows(profile, changes);

	if (minimal ? !store_load_wanted(store, profile, error)
	            : !store_load_all(store, profile, error) || !profile_check_rows(profile, error))
		return false;
	if (minimal)
		reply_header(request, "Preference-Applied", "return=minimal");
	if (repeated)
		return reply_snapshot(request, profile, !minimal, NULL, error);

	/* The reply comes first, so that nothing can fail once the commit is made. */
	return apply(request, profile, commit, changes, rows, error) &&
	       reply_snapshot(request, profile, !minimal, changes, error) &&
	       store_save(store, profile, request->caller.run_id, THEN_COMMIT, error);
}

bool commit_post(Request *request, GError **error)
{
	if (request->body.len > FORECAST_FROM_BYTES && !check_forecast(request, error))
		return false;

	g_autoptr(Commit) commit =
		commit_parse(buffer_span(&request->body), (unsigned)request->limits->depth, error);

	if (!commit)
		return false;
	if (!request->caller.run_id)
		request->caller.run_id = g_strdup(commit->run_id);

	g_autoptr(GArray) changes = merge_list_changes(commit->base, &commit->export);

	ARRAY_FOR_EACH(Change, change, changes)
		if (!sites_cover(request->caller.sites, change->entry->scope.name))
			change->skip = SKIP_SITE_NOT_ALLOWED;
	store_begin(request->store, &request->caller.owner);

	g_autoptr(Profile) profile = store_lock(request->store, &request->caller.owner, HEAD_NEEDED, error);

	return profile && history_check_base(&profile->history, commit, error) &&
	       commit_to(request, profile, commit, changes, error);
}
