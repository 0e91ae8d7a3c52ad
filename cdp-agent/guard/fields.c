#include "cdp-agent/guard/fields.h"

#include "cdp-agent/session/page.h"

#define MAX_NAMES 30
#define NAME_MAX_BYTES 80

static void add_name(GPtrArray *names, Span name)
{
	g_autofree char *line = page_quote(name, NAME_MAX_BYTES);

	if (*line && names->len <= MAX_NAMES &&
	    !g_ptr_array_find_with_equal_func(names, line, g_str_equal, NULL))
		g_ptr_array_add(names,
		                names->len < MAX_NAMES ? g_steal_pointer(&line) : g_strdup("and more"));
}

static GStrv finish(GPtrArray *names)
{
	g_ptr_array_add(names, NULL);
	return (GStrv)g_ptr_array_free(names, FALSE);
}

GStrv fields_of_list(Span names)
{
	GPtrArray *list = g_ptr_array_new();

	JSON_FOR_EACH(name, names)
		add_name(list, name);
	return finish(list);
}

static GStrv find_names(const char *pattern, Span text)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	GPtrArray *names = g_ptr_array_new();

	for (g_regex_match_full(regex, text.data, (gssize)text.len, 0, 0, &match, NULL);
	     g_match_info_matches(match) && names->len <= MAX_NAMES; g_match_info_next(match, NULL)) {
		g_autofree char *found = g_match_info_fetch(match, 1),
				*name = g_uri_unescape_string(found, NULL);
		g_auto(Buffer) json = { 0 };

		json_encode(&json, span_of(name && g_utf8_validate(name, -1, NULL) ? name : found));
		add_name(names, buffer_span(&json));
	}
	return finish(names);
}

GStrv fields_of_request(Span request)
{
	g_autofree char *url = json_dup(json_get(request, "url"));
	g_auto(Buffer) body = { 0 };

	JSON_FOR_EACH(entry, json_get(request, "postDataEntries")) {
		g_autofree char *bytes = json_dup(json_get(entry, "bytes"));
		size_t len = 0;

		if (bytes && *bytes)
			g_base64_decode_inplace(bytes, &len);
		buffer_add(&body, (Span){ bytes ? bytes : "", len });
	}
	if (body.len && g_str_has_prefix(body.data, "--"))
		return find_names(
			"(?:\\r\\nContent-Disposition: form-data; |\\G(?!^); file)name=\"([^\"]*)\"",
			buffer_span(&body));
	return find_names("(?:^|&)([^=&]*)=",
	                  body.len ? buffer_span(&body)
	                           : span_of(url && strchr(url, '?') ? strchr(url, '?') + 1 : ""));
}
