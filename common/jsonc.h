/* Short ways to build JSON with json-c. Whatever takes a json_object takes over its reference. */
#pragma once

#include "lib/span.h"

#include <json.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

/* Takes names and values in turn, then NULL. A member whose value is NULL is left out. */
json_object *jsonc_object(const char *name, ...) G_GNUC_NULL_TERMINATED;

/* An array of one value. */
json_object *jsonc_array_of(json_object *value);

/* NULL gives NULL. Bytes that are not UTF-8 are replaced. */
json_object *jsonc_string(const char *text);

/* An array of the strings in a list that ends with NULL. NULL gives NULL. */
json_object *jsonc_strings(const char *const *texts);

/* Values that json-c would change, and so only writes: JSON as it is, and text as json.h defines it.
 * An absent span gives NULL. */
json_object *jsonc_raw(Span json);
json_object *jsonc_text(Span text);

/* The value as one line, which lives as long as the value does. */
Span jsonc_span(json_object *value);

/* Prints one line on standard output. */
void jsonc_print(json_object *value);
