#include "fcgi/routes.h"

bool health_get(Request *request, GError **error)
{
	db_queue(request->store->db, SQL_PING, NULL, 0);
	if (!db_run(request->store->db, error))
		return false;
	reply_json(request, jsonc_object("status", jsonc_string("ok"), NULL));
	return true;
}
