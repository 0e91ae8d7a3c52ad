#include "cdp-agent/sync/cookie.h"

#include "lib/host.h"

#include <libsoup/soup.h>

bool cookie_has_expired(const Entry *entry, gint64 now_ms)
{
	if (entry->scope.kind != KIND_COOKIES)
		return false;

	double expires = json_number(json_get(entry->value, "expires"), 0);

	return expires > 0 && expires * 1000 <= (double)now_ms;
}

bool cookie_is_garbled(const Entry *entry)
{
	g_auto(Buffer) scratch = { 0 };
	gint64 size;

	return entry->scope.kind == KIND_COOKIES && json_count(json_get(entry->value, "size"), &size) &&
	       (size_t)size > key_label(entry).len + json_text(json_get(entry->value, "value"), &scratch).len;
}

void cookie_write_rekeyed(Buffer *out, const Entry *cookie, const Entry *key)
{
	buffer_add_char(out, '{');
	key_write(out, key);
	json_copy_members(out, cookie->value,
	                  (const char *const[]){ "name", "domain", "path", "partitionKey", NULL });
	buffer_add_char(out, '}');
}

static Span site_of(const char *scope)
{
	Span host = host_of(scope);
	g_autofree char *name = g_strndup(host.data, host.len);

	if (name[0] == '[' || g_hostname_is_ip_address(name))
		return host;

	const char *base = soup_tld_get_base_domain(name, NULL);

	return base ? span_between(host.data + (base - name), host.data + host.len) : host_group(host);
}

bool same_site(const char *a, const char *b)
{
	return a && b && span_equal(site_of(a), site_of(b));
}

/* Once a count passes `max`, Chromium purges down to `kept`. A partition also has a limit in bytes. */
typedef struct {
	size_t max, kept, bytes;
} Cap;

static const Cap jar_cap = { 3300, 3000, G_MAXSIZE }, site_cap = { 180, 150, G_MAXSIZE },
		 partition_cap = { 180, 180, 10240 };

/* The cookies that share a cap. */
typedef struct {
	size_t now, gone, bytes; /* `bytes` counts both */
	bool grew;
} Crowd;

static Crowd *crowd_of(GHashTable *crowds, const Entry *cookie)
{
	Span site = site_of(cookie->scope.name), partition = key_partition(cookie);
	char *name =
		g_strdup_printf("%.*s %.*s", (int)site.len, site.data, (int)partition.len, partition.data);
	Crowd *crowd = g_hash_table_lookup(crowds, name);

	if (crowd)
		g_free(name);
	else
		g_hash_table_insert(crowds, name, crowd = g_new0(Crowd, 1));
	return crowd;
}

static void count(GHashTable *crowds, Crowd *jar, const Entry *cookie, bool gone, bool grew)
{
	bool partitioned = key_partition(cookie).len;
	Crowd *own = crowd_of(crowds, cookie), *both[] = { own, jar };

	for (size_t i = 0; i < (partitioned ? 1 : 2); i++) {
		*(gone ? &both[i]->gone : &both[i]->now) += 1;
		both[i]->grew |= grew;
	}
	if (partitioned)
		own->bytes += (size_t)json_number(json_get(cookie->value, "size"), 0);
}

/* Only adding a cookie starts a purge. The new ones that it also took were never seen, so a crowd that is
 * still as large as a purge leaves it counts too. */
static bool was_purged(const Crowd *crowd, const Cap *cap)
{
	return crowd->grew &&
	       (crowd->now >= cap->kept || crowd->now + crowd->gone > cap->max || crowd->bytes > cap->bytes);
}

void cookie_find_evicted(const State *before, const State *after, State *evicted)
{
	g_autoptr(GHashTable) crowds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GPtrArray) gone = g_ptr_array_new();
	Crowd jar = { 0 };

	STATE_FOR_EACH_IN(cookie, before, SCOPE_ALL(KIND_COOKIES)) {
		if (state_find(after, cookie))
			continue;
		g_ptr_array_add(gone, (void *)cookie);
		count(crowds, &jar, cookie, true, false);
	}
	if (!gone->len)
		return;
	STATE_FOR_EACH_IN(cookie, after, SCOPE_ALL(KIND_COOKIES)) {
		const Entry *old = state_find(before, cookie);

		count(crowds, &jar, cookie, false,
		      !old || (key_partition(cookie).len && cookie->value.len > old->value.len));
	}
	for (guint i = 0; i < gone->len; i++) {
		const Entry *cookie = gone->pdata[i];
		bool partitioned = key_partition(cookie).len;

		if (was_purged(crowd_of(crowds, cookie), partitioned ? &partition_cap : &site_cap) ||
		    (!partitioned && was_purged(&jar, &jar_cap)))
			state_put_key(evicted, cookie, 0);
	}
}
