#include "fcgi/routes.h"

/* A profile whose head cannot be opened is listed without a size. */
static json_object *describe(Request *request, const PGresult *heads, int index)
{
	g_autoptr(Profile) profile = profile_new(&request->caller.owner, request->store->data_key);
	bool readable = store_open_head(request->store, profile, heads, index, NULL);

	return jsonc_object("name", jsonc_string(db_value(heads, index, COLUMN_PROFILE).data), "version",
	                    json_object_new_int64(profile->history.version), "size",
	                    readable ? json_object_new_int64(profile->size) : NULL, "updated_at",
	                    jsonc_string(db_value(heads, index, COLUMN_UPDATED_AT).data), NULL);
}

bool profiles_get(Request *request, GError **error)
{
	const Owner *owner = &request->caller.owner;
	const PGresult *heads = store_list(request->store, owner, error);

	if (!heads)
		return false;

	json_object *profiles = json_object_new_array();

	for (int i = 0; i < PQntuples(heads); i++)
		json_object_array_add(profiles, describe(request, heads, i));
	reply_json(request, jsonc_object("tenant_id", jsonc_string(owner->names[OWNER_TENANT]), "user_id",
	                                 jsonc_string(owner->names[OWNER_USER]), "profiles", profiles, NULL));
	return true;
}
