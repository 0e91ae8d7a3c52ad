#include "cdp-agent/sync/uplink.h"

static bool check_owner(const Ledger *ledger, const Snapshot *snapshot, GError **error)
{
	OwnerPart part = owner_conflict(&ledger->stamp.owner, &snapshot->stamp.owner);

	return part == OWNER_PARTS ||
	       problem_set(error, PROBLEM_FORBIDDEN,
	                   "the work files belong to another %s than the token does; use another --dir",
	                   owner_parts[part].word);
}

static bool take_snapshot(Work *work, Snapshot *snapshot, bool restored, GError **error)
{
	Ledger *ledger = &work->ledger;
	g_autoptr(Sites) cleared = NULL;

	if (!check_owner(ledger, snapshot, error))
		return false;
	snapshot_narrow(snapshot, ledger->stamp.sites);

	/* A lagging standby looks like a restored database. A commit tells them apart. */
	if (snapshot->stamp.version < ledger->stamp.version && !restored && !ledger->read_only) {
		ledger->in_doubt = true;
		return true;
	}
	if (ledger->synced_ms && ledger_find_clears(ledger, snapshot, &cleared)) {
		ledger_wipe(ledger, cleared);
		sites_remove_from(cleared, work->notes);
	}
	ledger_take_snapshot(ledger, snapshot, restored, work->now_ms());
	work->unsaved = true;
	return work_save(work, error);
}

static bool fetch(Work *work, Service *service, bool restored, bool *news, GError **error)
{
	g_autoptr(Snapshot) snapshot = NULL;

	/* Only this thread changes the ETag. */
	if (!service->snapshot(service, restored ? NULL : work->ledger.etag, &snapshot, error))
		return false;

	LOCKED(&work->lock);

	if (!snapshot) {
		work->ledger.synced_ms = work->now_ms();
		return true;
	}
	*news = true;
	return take_snapshot(work, snapshot, restored, error);
}

/* How a commit ended. */
typedef enum {
	FLIGHT_LANDED,
	FLIGHT_RETURNED, /* refused in a way that a new commit can mend */
	FLIGHT_AHEAD,
	FLIGHT_FAILED
} Ending;

static Ending take_refusal(Work *work, const GError *refusal, const char *host, State *notes)
{
	Ledger *ledger = &work->ledger;

	switch (refusal->domain == PROBLEM ? refusal->code : PROBLEM_INTERNAL) {
	case PROBLEM_CLEARED:
		ledger_drop_flight(ledger);
		return FLIGHT_FAILED;
	case PROBLEM_BASE_AHEAD:
		ledger_drop_flight(ledger);
		return FLIGHT_AHEAD;
	case PROBLEM_READ_ONLY:
		ledger_drop_flight(ledger);
		ledger->read_only = true;
		return FLIGHT_FAILED;
	case PROBLEM_TOO_DEEP:
	case PROBLEM_REQUEST_TOO_LARGE:
	case PROBLEM_HOST_TOO_LARGE:
	case PROBLEM_PROFILE_TOO_LARGE:
		return ledger_set_aside(ledger, host, notes) ? FLIGHT_RETURNED : FLIGHT_FAILED;
	default:
		ledger->flight_was_sent = true;
		return FLIGHT_FAILED;
	}
}

static Ending fly(Work *work, Service *service, Receipt *receipt, GError **error)
{
	g_auto(Buffer) body = { 0 };
	g_autofree char *host = NULL;
	g_autoptr(GError) refusal = NULL;
	g_autoptr(State) notes = state_new();

	ledger_write_flight(&work->ledger, &body, service->run_id, work->now_ms());

	g_autoptr(Snapshot) reply = service->commit(service, buffer_span(&body), &host, &refusal);
	LOCKED(&work->lock);
	Ending ending = reply ? FLIGHT_LANDED : take_refusal(work, refusal, host, notes);

	if (reply) {
		receipt->changes += ledger_land_flight(&work->ledger, reply, work->now_ms());
		receipt->version = reply->stamp.version;
	}
	work_note(work, reply ? reply->skipped : notes, receipt->notes);
	work->unsaved |= !work->ledger.flight;
	if (ending == FLIGHT_FAILED)
		g_propagate_error(error, g_steal_pointer(&refusal));
	return ending;
}

/* Makes sure that there is a flight, if there is anything to send, and that it is on disk. */
static bool board(Work *work, bool may_begin, GError **error)
{
	LOCKED(&work->lock);

	if (may_begin && !work->ledger.flight)
		work->unsaved |= ledger_begin_flight(&work->ledger);
	return work_save(work, error);
}

static bool send_flights(Work *work, Service *service, bool may_begin, Receipt *receipt, bool *news,
                         GError **error)
{
	while (board(work, may_begin, error)) {
		if (!work->ledger.flight)
			return true;

		bool is_new = !work->ledger.flight_was_sent;
		Ending ending = fly(work, service, receipt, error);

		if (ending == FLIGHT_FAILED ||
		    (ending == FLIGHT_AHEAD && !fetch(work, service, true, news, error)))
			return false;

		/* What has changed meanwhile waits for the next push. So can saving: a repeat does no harm.
		 */
		if (ending == FLIGHT_LANDED && is_new)
			return true;
	}
	return false;
}

bool uplink_push(Work *work, Service *service, Receipt *receipt, GError **error)
{
	return send_flights(work, service, true, receipt, &(bool){ false }, error);
}

static bool send_and_fetch(Work *work, Service *service, bool may_begin, bool *news, GError **error)
{
	g_autoptr(GError) refusal = NULL;

	if (send_flights(work, service, may_begin, &(Receipt){ 0 }, news, &refusal) ||
	    g_error_matches(refusal, PROBLEM, PROBLEM_CLEARED) ||
	    g_error_matches(refusal, PROBLEM, PROBLEM_READ_ONLY))
		return fetch(work, service, false, news, error);
	g_propagate_error(error, g_steal_pointer(&refusal));
	return false;
}

bool uplink_pull(Work *work, Service *service, bool *news, GError **error)
{
	return send_and_fetch(work, service, false, news, error);
}

bool uplink_exchange(Work *work, Service *service, bool *news, GError **error)
{
	return send_and_fetch(work, service, true, news, error) &&
	       (!work->ledger.in_doubt || send_and_fetch(work, service, true, news, error));
}
