#include "cdp-agent/sync/jar.h"

#include "cdp-agent/cdp/targets.h"
#include "lib/key.h"

/* One bad cookie fails its whole batch, which is then sent one by one. */
#define BATCH_COOKIES 100

bool jar_read(Cdp *cdp, const char *context, State *into, GError **error)
{
	g_autoptr(CdpCall) call =
		cdp_call(cdp, NULL, "Storage.getCookies",
	                 jsonc_object("browserContextId", context_param(context), NULL), error);
	g_auto(Key) key = { 0 };
	Span cookies = call ? cdp_result(call, "cookies") : SPAN_NONE;

	if (json_type_of(cookies) != JSON_ARRAY)
		return call &&
		       problem_set(error, PROBLEM_INTERNAL, "the browser's reply holds no list of cookies");

	static const char opaque[] = "\"partitionKeyOpaque\":true";

	JSON_FOR_EACH(cookie, cookies) {
		Reader reader = reader_of(cookie);

		/* Cookies of files, extensions and opaque partitions could not be put into another browser.
		 */
		if (!memmem(cookie.data, cookie.len, opaque, strlen(opaque)) &&
		    key_read(&reader, KIND_COOKIES, KEY_OF_COOKIE, &key, NULL))
			state_put(into, &key.entry);
	}
	return true;
}

/* Chromium takes "lax" for "not set". */
static json_object *same_site_param(Span value)
{
	static const char *const spellings[] = { "Strict", "Lax", "None" };
	g_autofree char *text = json_dup(value);

	for (size_t i = 0; text && i < G_N_ELEMENTS(spellings); i++)
		if (g_ascii_strcasecmp(text, spellings[i]) == 0)
			return jsonc_string(spellings[i]);
	return NULL;
}

/* Chromium would store U+FFFD in place of a lone surrogate, and so another value. */
static bool can_hold(const Entry *cookie)
{
	g_autofree char *name = json_dup(json_get(cookie->value, "name")),
			*value = json_dup(json_get(cookie->value, "value"));

	return name && value;
}

/* Only what Storage.setCookies knows: a stored `url`, say, would change the cookie. */
static json_object *cookie_param(const Entry *cookie, bool removing)
{
	static const char *const copied[] = { "name",       "value",       "domain",   "path",
		                              "secure",     "httpOnly",    "priority", "sourceScheme",
		                              "sourcePort", "partitionKey" };
	Span expires = json_get(cookie->value, "expires");
	bool session = json_is_unset(expires) || json_number(expires, 1) <= 0;

	/* A date in the past is the one way to delete exactly one cookie without a page. */
	json_object *param = jsonc_object("expires",
	                                  removing  ? json_object_new_int(1)
	                                  : session ? NULL
	                                            : jsonc_raw(expires),
	                                  "sameSite", same_site_param(json_get(cookie->value, "sameSite")),
	                                  "path", jsonc_string("/"), NULL);
	Reader reader = reader_of(cookie->value);
	Span name;

	for (reader_enter(&reader, JSON_OBJECT); reader_next_member(&reader, &name);) {
		Span value = reader_take(&reader);

		for (size_t i = 0; i < G_N_ELEMENTS(copied); i++)
			if (json_is(name, copied[i]) && !json_is_unset(value))
				json_object_object_add(param, copied[i], jsonc_raw(value));
	}
	return param;
}

/* Fails only if the browser does not answer. */
static bool set_cookies(Cdp *cdp, const char *context, json_object **cookies, guint count, guint batch_size,
                        GError **error)
{
	g_autoptr(GPtrArray) calls = g_ptr_array_new_with_free_func((GDestroyNotify)cdp_call_free);

	for (guint first = 0; first < count; first += batch_size) {
		json_object *batch = json_object_new_array();

		for (guint i = first; i < MIN(count, first + batch_size); i++)
			json_object_array_add(batch, json_object_get(cookies[i]));
		g_ptr_array_add(calls, cdp_send(cdp, NULL, "Storage.setCookies",
		                                jsonc_object("cookies", batch, "browserContextId",
		                                             context_param(context), NULL)));
	}
	for (guint i = 0; i < calls->len; i++) {
		g_autoptr(GError) failure = NULL;
		guint first = i * batch_size;

		if (cdp_wait(calls->pdata[i], deadline_in(CDP_TIMEOUT_MS), &failure))
			continue;
		if (!g_error_matches(failure, CDP_ERROR, CDP_ERROR_REFUSED)) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return false;
		}
		if (batch_size > 1 &&
		    !set_cookies(cdp, context, cookies + first, MIN(batch_size, count - first), 1, error))
			return false;
	}
	return true;
}

static bool write_all(Cdp *cdp, const char *context, const State *cookies, bool removing, GError **error)
{
	g_autoptr(GPtrArray) params =
		g_ptr_array_new_with_free_func((GDestroyNotify)(void (*)(void))json_object_put);

	STATE_FOR_EACH(cookie, cookies)
		if (can_hold(cookie))
			g_ptr_array_add(params, cookie_param(cookie, removing));
	return set_cookies(cdp, context, (json_object **)params->pdata, params->len, BATCH_COOKIES, error);
}

bool jar_write(Cdp *cdp, const char *context, const State *removals, const State *puts, GError **error)
{
	return write_all(cdp, context, removals, true, error) && write_all(cdp, context, puts, false, error);
}
