#include "cdp-agent/cli/remarks.h"

#include "common/command.h"

#define MAX_NAMED 5

typedef struct {
	size_t cookies, keys, databases;
} Counts;

static Counts counts_of(const State *state)
{
	Counts counts = { 0 };

	STATE_FOR_EACH(entry, state) {
		if (entry->scope.kind == KIND_COOKIES)
			counts.cookies++;
		else if (entry->scope.kind == KIND_INDEXED_DB)
			counts.databases++;
		else
			counts.keys++;
	}
	return counts;
}

static json_object *list(const Transfer *transfer, bool kept)
{
	json_object *items = json_object_new_array();

	ARRAY_FOR_EACH(const Remark, remark, transfer->remarks)
		if (reasons[remark->reason].kept == kept)
			json_object_array_add(items,
			                      jsonc_object("kind", jsonc_string(remark->kind), "scope",
			                                   jsonc_string(remark->scope), "name",
			                                   jsonc_string(remark->name), "reason",
			                                   jsonc_string(reasons[remark->reason].name), NULL));
	return items;
}

json_object *remarks_report(const Format *format, const Transfer *transfer)
{
	Counts counts = counts_of(transfer->state);

	return jsonc_object("format", jsonc_string(format->name), "cookies",
	                    json_object_new_uint64(counts.cookies), "storage_keys",
	                    json_object_new_uint64(counts.keys), "databases",
	                    json_object_new_uint64(counts.databases), "skipped", list(transfer, false),
	                    "changed", list(transfer, true), NULL);
}

static const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

char *remarks_count(const Transfer *transfer)
{
	Counts counts = counts_of(transfer->state);

	return g_strdup_printf("%zu cookie%s, %zu storage key%s and %zu database%s", counts.cookies,
	                       plural(counts.cookies), counts.keys, plural(counts.keys), counts.databases,
	                       plural(counts.databases));
}

static void describe(GString *out, const Remark *remark)
{
	bool is_cookie = remark->name && strcmp(remark->kind, kinds[KIND_COOKIES].member) == 0;

	g_string_append_printf(out, "%s%s", out->len ? ", " : "", is_cookie ? "cookie" : remark->kind);
	if (remark->name)
		g_string_append_printf(out, " '%s'", remark->name);
	if (remark->scope && *remark->scope)
		g_string_append_printf(out, " of %s", remark->scope);
}

void remarks_say(const Transfer *transfer)
{
	for (Reason reason = 0; reason < REASON_COUNT; reason++) {
		g_autoptr(GString) items = g_string_new(NULL);
		size_t count = 0;

		ARRAY_FOR_EACH(const Remark, remark, transfer->remarks)
			if (remark->reason == reason && count++ < MAX_NAMED)
				describe(items, remark);
		if (count > MAX_NAMED)
			g_string_append_printf(items, " and %zu more", count - MAX_NAMED);
		if (count)
			command_say("%s %s (%s): %s", reasons[reason].kept ? "changed" : "skipped",
			            items->str, reasons[reason].name, reasons[reason].meaning);
	}
}
