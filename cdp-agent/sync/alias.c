#include "cdp-agent/sync/alias.h"

#include "cdp-agent/sync/cookie.h"
#include "lib/host.h"

static void move(State *jar, const Entry *cookie, const Entry *key)
{
	g_auto(Buffer) value = { 0 };

	cookie_write_rekeyed(&value, cookie, key);
	state_remove(jar, cookie);
	state_put(jar, &(Entry){ .scope = key->scope, .name = key->name, .value = buffer_span(&value) });
}

void aliases_apply(const State *aliases, State *jar)
{
	g_auto(Key) stored = { 0 };

	STATE_FOR_EACH(alias, aliases) {
		const Entry *cookie = state_find(jar, alias);
		Reader reader = reader_of(json_get(alias->value, "stored"));

		if (cookie && key_read(&reader, KIND_COOKIES, KEY_ALONE, &stored, NULL))
			move(jar, cookie, &stored.entry);
	}
}

static const Entry *find_twin(const Entry *put, const State *puts, const State *taken, const State *jar)
{
	const char *domains[] = { put->scope.name, host_of(put->scope.name).data };

	for (size_t i = 0; i < G_N_ELEMENTS(domains); i++)
		STATE_FOR_EACH_IN(cookie, jar, ((Scope){ KIND_COOKIES, domains[i] }))
			if (span_equal(key_label(cookie), key_label(put)) && entry_same_value(cookie, put) &&
			    !state_find(puts, cookie) && !state_find(taken, cookie))
				return cookie;
	return NULL;
}

void aliases_learn(State *aliases, const State *puts, const State *taken, State *jar)
{
	STATE_FOR_EACH(put, puts) {
		const Entry *twin = state_find(jar, put) ? NULL : find_twin(put, puts, taken, jar);
		g_auto(Buffer) alias = { 0 };

		if (!twin)
			continue;
		buffer_add_char(&alias, '{');
		key_write(&alias, twin);
		buffer_add_text(&alias, ",\"value\":\"\",\"stored\":{");
		key_write(&alias, put);
		buffer_add_text(&alias, "}}");
		state_put(aliases,
		          &(Entry){ .scope = twin->scope, .name = twin->name, .value = buffer_span(&alias) });
		move(jar, twin, put);
	}
}
