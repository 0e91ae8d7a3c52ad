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

/* A tab's stay at other sites. */
typedef struct {
	char *tab, *home;
	GPtrArray *proofs; /* the values of the address's parameters that carry a sign-in's state */
	bool is_sign_in;   /* by its address */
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
	g_ptr_array_unref(trip->proofs);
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
		bool proves = *value && names_state(span_of(name));

		trip->is_sign_in |= proves || contains(span_of(value), host_of(trip->home));
		if (proves)
			g_ptr_array_add(trip->proofs, g_strdup(value));
		g_free(name);
		g_free(value);
	}
}

static bool is_proven(const Trip *trip, const Entry *entry)
{
	g_auto(Buffer) scratch = { 0 };
	Span value = json_text(
		entry->scope.kind == KIND_COOKIES ? json_get(entry->value, "value") : entry->value, &scratch);

	for (guint i = 0; i < trip->proofs->len; i++) {
		Span proof = span_of(trip->proofs->pdata[i]);

		if (span_equal(value, proof) || (proof.len >= TELLING_BYTES && contains(value, proof)))
			return true;
	}
	return false;
}

/* A token that was rotated on the way out is none of these, and must go on being shared. */
static void claim_changes(const SignIns *signins, Trip *trip)
{
	STATE_FOR_EACH(entry, signins->recent)
		if (ABS(entry->ms - trip->left_ms) <= SAME_STEP_MS &&
		    same_site(entry->scope.name, trip->home) &&
		    (state_find(signins->new_keys, entry) || names_state(key_label(entry)) ||
		     is_proven(trip, entry)))
			state_put_key(trip->keys, entry, 0);
}

static void depart(SignIns *signins, const PageEvent *event)
{
	Trip *trip = g_new(Trip, 1);

	*trip = (Trip){ .tab = g_strdup(event->tab),
		        .home = g_strdup(event->origin),
		        .proofs = g_ptr_array_new_with_free_func(g_free),
		        .left_ms = event->at_ms,
		        .ends_ms = event->at_ms + AWAY_MAX_MS,
		        .keys = state_new() };
	read_address(trip, event->url);
	if (!trip->is_sign_in) {
		trip_free(trip);
		return;
	}
	claim_changes(signins, trip);
	g_ptr_array_add(signins->trips, trip);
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
			trip->returned = returning = true;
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
