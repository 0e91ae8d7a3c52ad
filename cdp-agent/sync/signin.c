#include "cdp-agent/sync/signin.h"

#include "cdp-agent/sync/cookie.h"
#include "lib/host.h"

#define AWAY_MAX_MS ((gint64)10 * 60 * 1000)

/* For the page that the tab returns to, which has yet to read its keys. */
#define RETURN_GRACE_MS 3000

/* A change belongs to a departure that is this close to the moment at which it is read. */
#define SAME_STEP_MS 3000

/* A value this long is not in another by chance. */
#define TELLING_BYTES 8

/* A key with "state" in its name and a longer value is rather an application's, with its tokens in it. */
#define STATE_MAX_BYTES 128

/* A tab's stay at other sites. */
typedef struct {
	char *tab, *home;
	GPtrArray *parameters; /* the values in the address that it left for */
	bool is_sign_in;       /* that address names a state, or the way back */
	bool returned;
	gint64 left_ms, ends_ms;
	State *keys;
} Trip;

struct SignIns {
	GPtrArray *trips;
	State *recent;   /* changes; `ms` is when they were read */
	State *new_keys; /* those of them that were not there before */
};

static void trip_free(void *data)
{
	Trip *trip = data;

	g_free(trip->tab);
	g_free(trip->home);
	g_ptr_array_unref(trip->parameters);
	state_free(trip->keys);
	g_free(trip);
}

SignIns *signins_new(void)
{
	SignIns *signins = g_new(SignIns, 1);

	*signins = (SignIns){ g_ptr_array_new_with_free_func(trip_free), state_new(), state_new() };
	return signins;
}

void signins_free(SignIns *signins)
{
	g_ptr_array_unref(signins->trips);
	state_free(signins->recent);
	state_free(signins->new_keys);
	g_free(signins);
}

static bool contains(Span text, Span part)
{
	return text.len && memmem(text.data, text.len, part.data, part.len);
}

/* The words of OAuth, OpenID Connect and SAML for what has to last until the callback. */
static bool names_state(Span name)
{
	static const char *const words[] = { "state",     "nonce", "pkce", "verifier",
		                             "challenge", "csrf",  "saml", "correlation" };
	g_autofree char *lower = g_ascii_strdown(name.len ? name.data : "", (gssize)name.len);

	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		if (strstr(lower, words[i]))
			return true;
	return false;
}

static void read_address(Trip *trip, const char *url)
{
	const char *query = strchr(url, '?');
	GUriParamsIter parameters;
	char *name, *value;

	g_uri_params_iter_init(&parameters, query ? query + 1 : "", -1, "&", G_URI_PARAMS_PARSE_RELAXED);
	while (g_uri_params_iter_next(&parameters, &name, &value, NULL)) {
		trip->is_sign_in |=
			names_state(span_of(name)) || contains(span_of(value), host_of(trip->home));
		g_ptr_array_add(trip->parameters, value);
		g_free(name);
	}
}

static bool is_in_address(const Trip *trip, Span value)
{
	for (guint i = 0; value.len && i < trip->parameters->len; i++) {
		Span parameter = span_of(trip->parameters->pdata[i]);

		if (span_equal(value, parameter) ||
		    (parameter.len >= TELLING_BYTES && contains(value, parameter)))
			return true;
	}
	return false;
}

/* A token that was rotated on the way out must go on being shared, so being set in the same step is not
 * enough. It takes two of these signs, or a name and a value that are a sign-in's alone. */
static bool is_state_of(const Trip *trip, const Entry *entry, bool is_new)
{
	g_auto(Buffer) scratch = { 0 };
	Span value = json_text(
		entry->scope.kind == KIND_COOKIES ? json_get(entry->value, "value") : entry->value, &scratch);
	bool named = names_state(key_label(entry));

	return trip->is_sign_in + is_new + named + is_in_address(trip, value) >= 2 ||
	       (named && value.len <= STATE_MAX_BYTES);
}

static void claim_changes(const SignIns *signins, Trip *trip)
{
	STATE_FOR_EACH(entry, signins->recent)
		if (ABS(entry->ms - trip->left_ms) <= SAME_STEP_MS &&
		    same_site(entry->scope.name, trip->home) &&
		    is_state_of(trip, entry, state_find(signins->new_keys, entry)))
			state_put_key(trip->keys, entry, 0);
}

static void depart(SignIns *signins, const PageEvent *event)
{
	Trip *trip = g_new(Trip, 1);

	*trip = (Trip){ .tab = g_strdup(event->tab),
		        .home = g_strdup(event->origin),
		        .parameters = g_ptr_array_new_with_free_func(g_free),
		        .left_ms = event->at_ms,
		        .ends_ms = event->at_ms + AWAY_MAX_MS,
		        .keys = state_new() };
	read_address(trip, event->url);
	claim_changes(signins, trip);

	/* A page that does not name itself as the referrer looks like a person at the address bar. */
	if (event->move == PAGE_WENT || trip->is_sign_in)
		g_ptr_array_add(signins->trips, trip);
	else
		trip_free(trip);
}

void signins_see_page(SignIns *signins, const PageEvent *event)
{
	if (event->move == PAGE_ASKED)
		return;

	g_autofree char *destination = host_origin_of_url(event->url);
	bool returning = false;

	for (guint i = 0; i < signins->trips->len; i++) {
		Trip *trip = signins->trips->pdata[i];

		if (trip->returned || !g_str_equal(trip->tab, event->tab))
			continue;
		if (same_site(destination, trip->home)) {
			returning |= trip->is_sign_in || state_count(trip->keys);
			trip->returned = true;
			trip->ends_ms = MIN(trip->ends_ms, event->at_ms + RETURN_GRACE_MS);
		} else if (event->move == PAGE_CLOSED ||
		           (event->move == PAGE_SENT && !same_site(destination, event->origin))) {
			trip->ends_ms = event->at_ms;
		}
	}
	if (!returning && event->origin && destination && !same_site(destination, event->origin))
		depart(signins, event);
}

void signins_see_changes(SignIns *signins, const State *changed, gint64 now_ms)
{
	STATE_FOR_EACH(entry, changed) {
		state_remove(signins->recent, entry);
		state_remove(signins->new_keys, entry);
		if (entry->value.data)
			state_put(signins->recent,
			          &(Entry){ entry->scope, entry->name, entry->value, now_ms });
		if (entry->ms)
			state_put_key(signins->new_keys, entry, 0);
	}
	for (guint i = 0; state_count(changed) && i < signins->trips->len; i++) {
		Trip *trip = signins->trips->pdata[i];

		/* A key that the site has changed since the return has done its job. */
		STATE_FOR_EACH(entry, changed)
			if (trip->returned)
				state_remove(trip->keys, entry);
		if (!trip->returned)
			claim_changes(signins, trip);
	}
}

void signins_list_held(SignIns *signins, gint64 now_ms, State *held)
{
	STATE_FOR_EACH(entry, signins->recent) {
		if (now_ms - entry->ms <= SAME_STEP_MS)
			continue;
		state_remove(signins->new_keys, entry);
		state_remove(signins->recent, entry);
	}
	for (guint i = signins->trips->len; i-- > 0;) {
		const Trip *trip = signins->trips->pdata[i];

		if (now_ms >= trip->ends_ms) {
			g_ptr_array_remove_index(signins->trips, i);
			continue;
		}
		STATE_FOR_EACH(key, trip->keys)
			state_put_key(held, key, 0);
	}
}
