#include "cdp-agent/sync/mirror.h"

#include "cdp-agent/sync/alias.h"
#include "cdp-agent/sync/cookie.h"
#include "cdp-agent/sync/databases.h"
#include "cdp-agent/sync/notes.h"

/* The browser's clock may be a little ahead of ours. */
#define EXPIRY_MARGIN_MS 5000

Mirror *mirror_new(const char *context, const Ledger *ledger)
{
	Mirror *mirror = g_new(Mirror, 1);

	*mirror = (Mirror){ .context = g_strdup(context),
		            .met = state_new(),
		            .due = state_new(),
		            .given = state_new(),
		            .seen = state_new(),
		            .offered = state_new(),
		            .aliases = state_new(),
		            .wipes_before = ledger->wipes,
		            .wipes = ledger->wipes };
	return mirror;
}

void mirror_free(Mirror *mirror)
{
	state_free(mirror->met);
	state_free(mirror->due);
	state_free(mirror->given);
	state_free(mirror->seen);
	state_free(mirror->offered);
	state_free(mirror->aliases);
	g_free(mirror->context);
	g_free(mirror);
}

/* Forgets an area, or with `wiper` only what that has wiped of it. */
static void forget(Mirror *mirror, Area area, const Ledger *wiper)
{
	State *states[] = { mirror->given, mirror->seen, mirror->offered, mirror->aliases };

	for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
		state_remove_scope(states[i], area);
		if (area.kind == KIND_COOKIES)
			STATE_FOR_EACH_SCOPE(scope, states[i])
				if (scope->kind == KIND_COOKIES &&
				    (!wiper || ledger_wiped_since(wiper, mirror->wipes, *scope)))
					state_remove_scope(states[i], *scope);
	}
}

/* A nameless entry in `due` marks an area that holds only what this run has known of. */
static void meet_again(Mirror *mirror, Area area)
{
	state_put_key(mirror->due, &(Entry){ .scope = area }, 0);
	forget(mirror, area, NULL);
	state_remove_scope(mirror->met, area);
}

void mirror_follow(Mirror *mirror, const Fingerprint *fingerprint)
{
	const Fingerprint *known = &mirror->fingerprint;
	bool another = !g_str_equal(known->instance, fingerprint->instance);

	if (another || !g_str_equal(known->cookies, fingerprint->cookies)) {
		forget(mirror, AREA_JAR, NULL);
		mirror->jar_met = false;
	}
	/* The storage service starts at first need, which loses nothing. */
	if (another || (*known->storage && !g_str_equal(known->storage, fingerprint->storage)))
		STATE_FOR_EACH_SCOPE(area, mirror->met)
			meet_again(mirror, *area);
	if (another) {
		state_replace(&mirror->due, state_new());
		mirror->reused = false;
	}
	mirror->fingerprint = *fingerprint;
}

bool mirror_has_met(const Mirror *mirror, Area area)
{
	return area.kind == KIND_COOKIES ? mirror->jar_met : state_has_scope(mirror->met, area);
}

void mirror_expect(Mirror *mirror, Area area)
{
	if (!mirror_has_met(mirror, area))
		state_add_scope(mirror->due, area);
}

static void catch_up(Mirror *mirror, const Ledger *ledger)
{
	if (mirror->wipes == ledger->wipes)
		return;
	STATE_FOR_EACH_SCOPE(area, mirror->met)
		if (ledger_wiped_since(ledger, mirror->wipes, *area))
			meet_again(mirror, *area);
	forget(mirror, AREA_JAR, ledger);
	mirror->wipes = ledger->wipes;
}

/* The site has set an entry, or its attributes. `old` is the entry as it was last read. */
static void take_change(Mirror *mirror, const Entry *old, const Entry *entry, const Intake *intake)
{
	const Entry *given = state_find(mirror->given, entry),
		    *working = state_find(intake->ledger->state, entry);
	Change change = { .type = CHANGE_SET, .entry = entry, .before = given };

	if (cookie_is_garbled(entry) || database_is_too_large(entry)) {
		notes_add(intake->notes, entry,
		          entry->scope.kind == KIND_COOKIES ? NOTE_NOT_UTF8 : NOTE_TOO_LARGE);
		return;
	}
	if (database_has_omissions(entry))
		notes_add(intake->notes, entry, NOTE_NOT_EXTRACTABLE);
	if (entry_same_value(working, entry))
		change = (Change){ .type = CHANGE_REFRESH, .entry = entry, .before = working };
	else if (entry_same_value(old, entry))
		return; /* a leftover, or a value that another run has replaced */
	if (!entry_equal(working, entry) && ledger_record(intake->ledger, &change, intake->now_ms))
		state_put(intake->changed, &(Entry){ entry->scope, entry->name, entry->value, !old });
	if (!sites_cover(intake->ledger->stamp.sites, entry->scope.name))
		notes_add(intake->notes, entry, merge_skip_name(SKIP_SITE_NOT_ALLOWED));
	state_put(mirror->given, entry);
}

/* An entry that was read before is gone. */
static void take_loss(Mirror *mirror, const Entry *old, const State *evicted, const Intake *intake)
{
	Change change = { .type = CHANGE_DELETE, .entry = old, .before = state_find(mirror->given, old) };

	/* A database reads back in our own words, whatever it was written from. */
	if (kinds[old->scope.kind].any_value ? !change.before : !entry_same_value(change.before, old))
		return;
	if (state_find(evicted, old)) {
		notes_add(intake->notes, old, NOTE_EVICTED);
		return;
	}
	if (cookie_has_expired(old, intake->now_ms + EXPIRY_MARGIN_MS) &&
	    state_find(intake->ledger->base, old))
		return;
	if (ledger_record(intake->ledger, &change, intake->now_ms))
		state_put_key(intake->changed, old, 0);
	state_remove(mirror->given, old);
}

/* An entry that the run has not seen before it came to this area.
 * Returns whether it is a stranger to the working state. */
static bool take_leftover(Mirror *mirror, const Entry *entry, Leftovers leftovers, const Intake *intake)
{
	const Entry *working = state_find(intake->ledger->state, entry);
	bool overruled = working && !cookie_has_expired(working, intake->now_ms);

	if (!overruled && leftovers == LEFTOVERS_ADOPT)
		take_change(mirror, NULL, entry, intake);
	else if (!overruled && leftovers == LEFTOVERS_KEEP)
		notes_add(intake->notes, entry, NOTE_LEFTOVER);
	else
		state_put(mirror->given,
		          entry); /* as if it were ours, so that the plan replaces or removes it */
	return !overruled && leftovers != LEFTOVERS_ADOPT;
}

static Leftovers judge_leftover(const Mirror *mirror, const Entry *entry, bool due, const Intake *intake)
{
	const Ledger *ledger = intake->ledger;

	/* Unwatched, what an origin held before the task came to it cannot be told from what the task did.
	 * It is taken for the task's, unless it may be something that the user has cleared. */
	if (!due && !mirror->reused)
		return LEFTOVERS_ADOPT;
	if (!due && !intake->watched)
		return ledger_was_cleared(ledger, entry->scope.name) ? LEFTOVERS_KEEP : LEFTOVERS_ADOPT;
	if (ledger_wiped_since(ledger, mirror->wipes_before, entry->scope) ||
	    state_find(ledger->deleted, entry))
		return LEFTOVERS_WIPE;
	return intake->leftovers;
}

static void meet(Mirror *mirror, Area area, const State *fresh, const Intake *intake)
{
	bool jar = area.kind == KIND_COOKIES, due = jar || state_has_scope(mirror->due, area);
	bool known = state_find(mirror->due, &(Entry){ .scope = area }) != NULL;

	STATE_FOR_EACH(entry, fresh) {
		const Entry *offered = state_find(mirror->offered, entry);

		/* A tab's own sessionStorage is newer than any that it was started with. */
		if (entry_same_value(offered, entry))
			state_put(mirror->given, offered);
		else if (area.kind == KIND_SESSION_STORAGE && !due)
			take_change(mirror, NULL, entry, intake);
		else if (take_leftover(mirror, entry, judge_leftover(mirror, entry, due, intake), intake) &&
		         !known)
			mirror->reused = true;
		state_put(mirror->seen, entry);
	}
	state_remove_scope(mirror->due, area);
	state_remove_scope(mirror->offered, area);
	if (jar)
		mirror->jar_met = true;
	else
		state_add_scope(mirror->met, area);
}

static bool compare(Mirror *mirror, Area area, const State *fresh, gint64 wipes, const Intake *intake)
{
	g_autoptr(State) evicted = state_new();
	bool differs = false;

	if (area.kind == KIND_COOKIES)
		cookie_find_evicted(mirror->seen, fresh, evicted);
	STATE_FOR_EACH_IN(old, mirror->seen, area) {
		if (state_find(fresh, old))
			continue;
		take_loss(mirror, old, evicted, intake);
		state_remove(mirror->seen, old);
		differs = true;
	}
	STATE_FOR_EACH(entry, fresh) {
		const Entry *old = state_find(mirror->seen, entry),
			    *offered = state_find(mirror->offered, entry);

		if (entry_equal(old, entry))
			continue;
		if (ledger_wiped_since(intake->ledger, wipes, entry->scope))
			take_leftover(mirror, entry, LEFTOVERS_WIPE, intake);
		else if (entry_same_value(offered, entry))
			state_put(mirror->given, offered);
		else
			take_change(mirror, old, entry, intake);
		state_remove(mirror->offered, entry);
		state_put(mirror->seen, entry);
		differs = true;
	}
	return differs;
}

bool mirror_absorb(Mirror *mirror, Area area, State *fresh, const Intake *intake)
{
	gint64 wipes = mirror->wipes;

	if (area.kind == KIND_COOKIES) {
		aliases_apply(mirror->aliases, fresh);
		catch_up(mirror, intake->ledger);
	}
	if (mirror_has_met(mirror, area))
		return compare(mirror, area, fresh, wipes, intake) || wipes != mirror->wipes;
	meet(mirror, area, fresh, intake);
	return true;
}

void mirror_decide_leftovers(Mirror *mirror, const Intake *intake, State *notes)
{
	STATE_FOR_EACH(entry, mirror->seen)
		if (!state_find(mirror->given, entry) &&
		    !ledger_wiped_since(intake->ledger, mirror->wipes, entry->scope))
			take_leftover(mirror, entry, intake->leftovers, intake);
	STATE_FOR_EACH(note, notes)
		if (span_is(note->value, NOTE_LEFTOVER))
			state_remove(notes, note);
	mirror->reused &= intake->leftovers != LEFTOVERS_ADOPT;
}

void mirror_plan(Mirror *mirror, Area area, const State *working, const State *held, gint64 now_ms,
                 State *removals, State *puts)
{
	STATE_FOR_EACH_IN(given, mirror->given, area) {
		const Entry *wanted = state_find(working, given);

		if (entry_equal(wanted, given) || (wanted && !cookie_has_expired(wanted, now_ms)) ||
		    state_find(held, given))
			continue;
		if (state_find(mirror->seen, given))
			state_put(removals, state_find(mirror->seen, given));
		else
			state_remove(mirror->given, given);
	}
	STATE_FOR_EACH_IN(wanted, working, area) {
		if (entry_equal(wanted, state_find(mirror->given, wanted)) ||
		    cookie_has_expired(wanted, now_ms) || state_find(held, wanted))
			continue;
		state_put(entry_equal(wanted, state_find(mirror->seen, wanted)) ? mirror->given : puts,
		          wanted);
	}
}

void mirror_offer(Mirror *mirror, const State *puts)
{
	STATE_FOR_EACH(put, puts)
		state_put(mirror->offered, put);
}

static void settle_put(Mirror *mirror, const Entry *put, const Entry *back, State *notes)
{
	bool moved = back && !entry_same_value(back, state_find(mirror->seen, put));

	if (entry_same_value(back, put) || (moved && kinds[put->scope.kind].any_value)) {
		state_put(mirror->seen, back);
	} else if (moved) {
		/* A page has answered already. The next read takes that for the change that it is. */
		state_put(mirror->seen, put);
	} else {
		notes_add(notes, put, NOTE_REFUSED);
		if (!back)
			state_remove(mirror->seen, put);
	}
	state_put(mirror->given, put);
	state_remove(mirror->offered, put);
}

void mirror_settle(Mirror *mirror, Area area, const State *removals, const State *puts, State *back,
                   State *notes)
{
	g_autoptr(State) evicted = state_new();

	STATE_FOR_EACH(removal, removals) {
		state_remove(mirror->given, removal);
		state_remove(mirror->seen, removal);
	}
	if (area.kind == KIND_COOKIES) {
		aliases_apply(mirror->aliases, back);
		aliases_learn(mirror->aliases, puts, mirror->given, back);
		cookie_find_evicted(mirror->seen, back, evicted);
	}
	STATE_FOR_EACH(key, evicted) {
		notes_add(notes, key, NOTE_EVICTED);
		state_remove(mirror->seen, key);
	}
	STATE_FOR_EACH(put, puts)
		settle_put(mirror, put, state_find(back, put), notes);

	/* What is there after its removal must not pass for the site's doing, unless it has another value.
	 * A database that may be open is only emptied. */
	STATE_FOR_EACH(removal, removals) {
		const Entry *left = state_find(back, removal);

		if (entry_same_value(left, removal) || (left && kinds[area.kind].any_value))
			state_put(mirror->seen, left);
	}
}
