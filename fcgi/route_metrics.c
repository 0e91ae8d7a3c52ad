#include "fcgi/router.h"
#include "fcgi/routes.h"

bool metrics_get(Request *request, GError **error)
{
	const char *names[METRICS_MAX_ROUTES];

	for (size_t i = 0; i < METRICS_MAX_ROUTES; i++)
		names[i] = router_name(i);
	metrics_write(request->metrics, names, &request->reply);

	/* Each reply is sent with a newline after it. */
	buffer_truncate(&request->reply, request->reply.len - 1);
	request->reply_type = "text/plain; version=0.0.4; charset=utf-8";
	return true;
}
