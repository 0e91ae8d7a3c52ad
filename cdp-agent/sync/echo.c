#include "cdp-agent/sync/echo.h"

#include "cdp-agent/sync/cookie.h"
#include "cdp-agent/sync/notes.h"

#define STRIKES 3

/* An answer is read within this time of the change that it answers. */
#define ANSWER_MS 2500

struct Echoes {
	State *awaited; /* keys, and when they were written */
	State *strikes; /* keys, and how many writes in a row were answered */
	State *muted;
};

Echoes *echoes_new(void)
{
	Echoes *echoes = g_new(Echoes, 1);

	*echoes = (Echoes){ state_new(), state_new(), state_new() };
	return echoes;
}

void echoes_free(Echoes *echoes)
{
	state_free(echoes->awaited);
	state_free(echoes->strikes);
	state_free(echoes->muted);
	g_free(echoes);
}

static void acquit(Echoes *echoes, const Entry *key)
{
	state_remove(echoes->strikes, key);
	state_remove(echoes->awaited, key);
}

/* Rotating a token takes a request, so a token is never an echo. */
void echoes_see_page(Echoes *echoes, const PageEvent *event)
{
	STATE_FOR_EACH(key, echoes->awaited)
		if (same_site(key->scope.name, event->origin))
			acquit(echoes, key);
	if (event->move == PAGE_ASKED)
		return;

	State *states[] = { echoes->strikes, echoes->muted };

	for (size_t i = 0; i < G_N_ELEMENTS(states); i++)
		STATE_FOR_EACH_SCOPE(scope, states[i])
			if (same_site(scope->name, event->origin))
				state_remove_scope(states[i], *scope);
}

void echoes_see_tool_call(Echoes *echoes)
{
	state_replace(&echoes->awaited, state_new());
	state_replace(&echoes->strikes, state_new());
}

void echoes_see_applied(Echoes *echoes, const State *keys, gint64 now_ms)
{
	STATE_FOR_EACH(key, keys) {
		if (state_find(echoes->awaited, key))
			acquit(echoes, key);
		state_put_key(echoes->awaited, key, now_ms);
	}
}

void echoes_see_changes(Echoes *echoes, const State *keys, gint64 now_ms, State *notes)
{
	STATE_FOR_EACH(key, echoes->awaited)
		if (now_ms - key->ms > ANSWER_MS)
			acquit(echoes, key);
	STATE_FOR_EACH(key, keys) {
		if (!state_find(echoes->awaited, key))
			continue;

		const Entry *earlier = state_find(echoes->strikes, key);
		gint64 strikes = earlier ? earlier->ms + 1 : 1;

		acquit(echoes, key);
		state_put_key(strikes < STRIKES ? echoes->strikes : echoes->muted, key, strikes);
		if (strikes == STRIKES)
			notes_add(notes, key, NOTE_ECHO);
	}
}

void echoes_list_held(const Echoes *echoes, State *held)
{
	STATE_FOR_EACH(key, echoes->muted)
		state_put_key(held, key, 0);
}
