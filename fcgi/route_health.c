#include "fcgi/routes.h"

bool health_get(Request *request, GError **error)
{
	if (!store_ping(request->store, error))
		return false;
	reply_json(request, jsonc_object("status", jsonc_string("ok"), NULL));
	return true;
}
