#include "cdp-agent/sync/report.h"

#include "cdp-agent/sync/cookie.h"
#include "cdp-agent/sync/notes.h"

size_t report_unsent(const Work *work)
{
	/* A change that was undone while its commit is in flight has still to be undone in the store. */
	return MAX(ledger_count_sendable(&work->ledger), (size_t)(work->ledger.flight != NULL));
}

static json_object *report(const Work *work, const State *notes)
{
	gint64 cookies = 0, keys = 0, now_ms = work->now_ms();

	STATE_FOR_EACH(entry, work->ledger.state)
		if (!cookie_has_expired(entry, now_ms))
			++*(entry->scope.kind == KIND_COOKIES ? &cookies : &keys);
	return jsonc_object("base_version", json_object_new_int64(work->ledger.stamp.version), "unsent",
	                    json_object_new_uint64(report_unsent(work)), "cookies",
	                    json_object_new_int64(cookies), "storage_keys", json_object_new_int64(keys),
	                    "skipped", notes_to_json(notes), NULL);
}

json_object *report_status(const Work *work)
{
	return report(work, work->notes);
}

json_object *report_step(const Work *work, const Outcome *outcome)
{
	json_object *step = report(work, outcome->notes);

	json_object_object_add(step, "injected", json_object_new_boolean(outcome->injected));
	json_object_object_add(step, "changes", json_object_new_uint64(outcome->changes));
	return step;
}
