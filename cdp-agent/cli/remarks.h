/* What import and dump tell of a transfer. */
#pragma once

#include "cdp-agent/formats/formats.h"
#include "common/jsonc.h"

/* {format, cookies, storage_keys, databases, skipped, changed} */
json_object *remarks_report(const Format *format, const Transfer *transfer);

/* A new string, such as "2 cookies, 1 storage key and 0 databases". */
char *remarks_count(const Transfer *transfer);

/* One line on standard error for each reason, with the first few items that it applies to. */
void remarks_say(const Transfer *transfer);
