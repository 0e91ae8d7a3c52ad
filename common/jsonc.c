#include "common/jsonc.h"

#include "lib/json.h"

#include <sodium.h>
#include <stdio.h>

json_object *jsonc_object(const char *name, ...)
{
	json_object *object = json_object_new_object();
	va_list args;

	va_start(args, name);
	for (; name; name = va_arg(args, const char *)) {
		json_object *value = va_arg(args, json_object *);

		if (value)
			json_object_object_add(object, name, value);
	}
	va_end(args);
	return object;
}

json_object *jsonc_array_of(json_object *value)
{
	json_object *array = json_object_new_array();

	json_object_array_add(array, value);
	return array;
}

json_object *jsonc_string(const char *text)
{
	g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

	return valid ? json_object_new_string(valid) : NULL;
}

static void free_raw(json_object *value, void *text)
{
	sodium_memzero(text, strlen(text));
	g_free(text);
}

json_object *jsonc_raw(Span json)
{
	if (!json.data)
		return NULL;

	json_object *value = json_object_new_boolean(false);

	json_object_set_serializer(value, json_object_userdata_to_json_string, g_strndup(json.data, json.len),
	                           free_raw);
	return value;
}

json_object *jsonc_text(Span text)
{
	g_auto(Buffer) json = { 0 };

	json_encode(&json, text);
	return text.data ? jsonc_raw(buffer_span(&json)) : NULL;
}

Span jsonc_span(json_object *value)
{
	Span line;

	line.data = json_object_to_json_string_length(value, JSON_C_TO_STRING_NOSLASHESCAPE, &line.len);
	return line;
}

void jsonc_print(json_object *value)
{
	puts(jsonc_span(value).data);
	json_object_put(value);
}

json_object *jsonc_strings(const char *const *texts)
{
	json_object *array = texts ? json_object_new_array() : NULL;

	for (; texts && *texts; texts++)
		json_object_array_add(array, jsonc_string(*texts));
	return array;
}
