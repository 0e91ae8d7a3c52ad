#include "fcgi/routes.h"

bool snapshot_get(Request *request, GError **error)
{
	const char *known = request_header(request, "If-None-Match", NULL);
	g_autofree char *suffix = reply_etag_suffix(request);
	bool unchanged;

	if (!known || !g_str_is_ascii(known))
		known = "";

	g_autoptr(Profile) profile =
		store_read(request->store, &request->caller.owner, known, suffix, &unchanged, error);

	if (!profile)
		return false;
	if (!unchanged)
		return profile_check_rows(profile, error) &&
		       reply_snapshot(request, profile, true, NULL, error);
	reply_not_modified(request, profile);
	return true;
}
