#include "lib/key.h"

#include "lib/host.h"

/* A cookie entry's name is its name, its path and, if partitioned, its top-level site and "0" or "1".
 * This byte, which no text holds, goes between them. */
#define SEPARATOR '\xff'

typedef struct {
	Span site;
	bool cross_site;
} Partition;

typedef struct {
	Span scope, name, path, value;
	Partition partition;
	gint64 ms;
} Parts;

static bool read_partition(Reader *reader, void *target, GError **error)
{
	static const Field fields[] = {
		{ "topLevelSite", shape_string, offsetof(Partition, site), true },
		{ "hasCrossSiteAncestor", shape_boolean, offsetof(Partition, cross_site), true },
		{ 0 },
	};

	return shape_read(reader, fields, UNKNOWN_IGNORED, target, error);
}

/* clang-format off */
#define COOKIE_KEY_FIELDS \
	{ "name", shape_string, offsetof(Parts, name), true }, \
	{ "domain", shape_string, offsetof(Parts, scope), true }, \
	{ "path", shape_string, offsetof(Parts, path), false }, \
	{ "partitionKey", read_partition, offsetof(Parts, partition), false }
#define STORAGE_KEY_FIELDS \
	{ "origin", shape_string, offsetof(Parts, scope), true }, \
	{ "key", shape_string, offsetof(Parts, name), true }
#define AGE_FIELD { "ms", shape_count, offsetof(Parts, ms), false }
/* clang-format on */

static const Field cookie_fields[][6] = {
	[KEY_ALONE] = { COOKIE_KEY_FIELDS },
	[KEY_AND_AGE] = { COOKIE_KEY_FIELDS, AGE_FIELD },
	[KEY_OF_COOKIE] = { COOKIE_KEY_FIELDS, { "value", shape_string, offsetof(Parts, value), true } },
};

static const Field storage_fields[][4] = {
	[KEY_ALONE] = { STORAGE_KEY_FIELDS },
	[KEY_AND_AGE] = { STORAGE_KEY_FIELDS, AGE_FIELD },
};

void key_clear(Key *key)
{
	g_clear_pointer(&key->scope, g_free);
	buffer_clear(&key->name);
}

bool key_set_scope(Key *key, Kind kind, Span string, GError **error)
{
	g_auto(Buffer) scratch = { 0 };
	Span text = json_text(string, &scratch);

	/* Neighbours mostly share their scope. */
	if (key->scope && key->entry.scope.kind == kind && span_is(text, key->scope))
		return true;
	g_free(key->scope);
	key->scope = kind == KIND_COOKIES ? host_canonical_domain(text) : host_canonical_origin(text);
	key->entry.scope = (Scope){ kind, key->scope };
	return key->scope ||
	       shape_expected(error, kind == KIND_COOKIES ? "a host name, with or without a leading dot"
	                                                  : "an http or https origin, with no path");
}

static void add_cookie_parts(Buffer *name, const Parts *parts)
{
	buffer_add_char(name, SEPARATOR);
	json_decode(name, parts->path.len > strlen("\"\"") ? parts->path : span_of("\"/\""));
	if (!parts->partition.site.data)
		return;
	buffer_add_char(name, SEPARATOR);
	json_decode(name, parts->partition.site);
	buffer_add_char(name, SEPARATOR);
	buffer_add_char(name, parts->partition.cross_site ? '1' : '0');
}

bool key_read(Reader *reader, Kind kind, KeyForm form, Key *key, GError **error)
{
	bool cookie = kind == KIND_COOKIES;
	Parts parts = { 0 };

	reader_peek(reader);

	const char *start = reader->at;

	if (!shape_read(reader, cookie ? cookie_fields[form] : storage_fields[form], UNKNOWN_IGNORED, &parts,
	                error))
		return false;
	if (!key_set_scope(key, kind, parts.scope, error)) {
		g_prefix_error(error, cookie ? "/domain" : "/origin");
		return false;
	}
	buffer_truncate(&key->name, 0);
	json_decode(&key->name, parts.name);
	if (cookie)
		add_cookie_parts(&key->name, &parts);
	key->entry.name = buffer_span(&key->name);
	key->entry.value = form == KEY_OF_COOKIE ? span_between(start, reader->at) : SPAN_NONE;
	key->entry.ms = parts.ms;
	return true;
}

static Span take_part(Span *rest)
{
	const char *separator = rest->data ? memchr(rest->data, SEPARATOR, rest->len) : NULL;
	Span part = span_take(rest, separator ? (size_t)(separator - rest->data) : rest->len);

	span_take(rest, separator ? 1 : 0);
	return part;
}

void key_write(Buffer *out, const Entry *key)
{
	bool cookie = key->scope.kind == KIND_COOKIES;
	Span rest = key->name;

	json_encode_name(out, cookie ? "name" : "key");
	json_encode(out, take_part(&rest));
	json_encode_text_member(out, cookie ? "domain" : "origin", key->scope.name);
	if (!cookie)
		return;
	json_encode_name(out, "path");
	json_encode(out, take_part(&rest));
	if (!rest.len)
		return;
	buffer_add_text(out, ",\"partitionKey\":{\"topLevelSite\":");
	json_encode(out, take_part(&rest));
	buffer_printf(out, ",\"hasCrossSiteAncestor\":%s}", span_is(rest, "1") ? "true" : "false");
}

Span key_label(const Entry *key)
{
	Span rest = key->name;

	return take_part(&rest);
}

Span key_partition(const Entry *key)
{
	Span rest = key->name;

	take_part(&rest);
	take_part(&rest);
	return rest;
}
