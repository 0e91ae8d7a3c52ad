/* The names in what a form sends, for the user to see. Never its values. */
#pragma once

#include "lib/span.h"

/* Of a CDP Request: its body's fields and files, or with no body those of its query. */
GStrv fields_of_request(Span request);

/* Of a JSON array of strings. */
GStrv fields_of_list(Span names);
