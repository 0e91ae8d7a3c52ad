#include "cdp-agent/guard/holder.h"

#include "cdp-agent/session/page.h"

const char *const holder_names[] = { "agent", "user", NULL };

static void hand_over(Session *session, Holder holder)
{
	LOCKED(&session->lock);

	if (holder == HOLDER_AGENT && g_atomic_int_get(&session->sway.taken_over)) {
		session->must_look = session->current != NULL;
		session->idle_at = deadline_in(session->idle_ms);
		if (session->current)
			session->current->epoch++;
	}
	g_atomic_int_set(&session->sway.taken_over, holder == HOLDER_USER);
	g_cond_broadcast(&session->changed);
}

void holder_set(Registry *registry, Session *session, Holder holder)
{
	if (!session || holder == HOLDER_AGENT)
		registry_set_taken_over(registry, holder == HOLDER_USER);

	g_autoptr(GPtrArray) all = session ? NULL : registry_sessions(registry);

	if (session)
		hand_over(session, holder);
	for (guint i = 0; all && i < all->len; i++)
		hand_over(all->pdata[i], holder);
	if (holder == HOLDER_AGENT)
		registry_host(registry)->checkpoint(registry_host(registry), NULL);
}

Holder holder_of(Registry *registry, Session *session)
{
	bool taken_over =
		session ? g_atomic_int_get(&session->sway.taken_over) : registry_is_taken_over(registry);

	return taken_over ? HOLDER_USER : HOLDER_AGENT;
}

bool holder_check_look(Session *session, bool is_looking, GError **error)
{
	LOCKED(&session->lock);

	session->must_look &= !is_looking;
	return !session->must_look ||
	       task_fail(error, "The user has handed the browser back, and the page may have changed. Take a "
	                        "browser_snapshot before you act.");
}
