#include "cdp-agent/session/conversation.h"

struct Registry {
	Host *host;
	GMutex lock;
	GPtrArray *conversations;
	bool taken_over;
};

static GPtrArray *sessions_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)session_unref);
}

static void *copy_session(const void *session, void *unused)
{
	return session_ref((Session *)session);
}

static void conversation_free(Conversation *conversation)
{
	for (guint i = 0; i < conversation->sessions->len; i++)
		session_end(conversation->sessions->pdata[i], false);
	g_ptr_array_unref(conversation->sessions);
	warden_unref(conversation->warden);
	g_free(conversation->id);
	g_free(conversation);
}

Registry *registry_new(Host *host)
{
	return g_memdup2(&(Registry){ .host = host, .conversations = g_ptr_array_new() }, sizeof(Registry));
}

void registry_free(Registry *registry)
{
	for (guint i = 0; i < registry->conversations->len; i++)
		conversation_free(registry->conversations->pdata[i]);
	g_ptr_array_unref(registry->conversations);
	g_free(registry);
}

Conversation *conversation_enter(Registry *registry, const char *id, Warden *warden)
{
	LOCKED(&registry->lock);

	for (guint i = 0; id && i < registry->conversations->len; i++) {
		Conversation *conversation = registry->conversations->pdata[i];

		if (g_strcmp0(conversation->id, id) == 0 &&
		    g_str_equal(conversation->warden->terms, warden->terms)) {
			conversation->clients++;
			return conversation;
		}
	}

	Conversation *conversation = g_new(Conversation, 1);

	*conversation = (Conversation){ .registry = registry,
		                        .id = g_strdup(id),
		                        .warden = warden_ref(warden),
		                        .clients = 1,
		                        .sessions = sessions_new() };
	g_ptr_array_add(registry->conversations, conversation);
	return conversation;
}

void conversation_leave(Conversation *conversation)
{
	Registry *registry = conversation->registry;

	g_mutex_lock(&registry->lock);

	bool is_over = --conversation->clients == 0 && !(conversation->id && conversation->sessions->len);

	if (is_over)
		g_ptr_array_remove(registry->conversations, conversation);
	g_mutex_unlock(&registry->lock);
	if (is_over)
		conversation_free(conversation);
}

Session *conversation_find(Conversation *conversation, const char *handle)
{
	LOCKED(&conversation->registry->lock);

	for (guint i = 0; i < conversation->sessions->len; i++) {
		Session *session = conversation->sessions->pdata[i];

		if (handle ? g_str_equal(session->handle, handle) : session == conversation->current)
			return session_ref(session);
	}
	return NULL;
}

Session *conversation_add(Conversation *conversation, Workspace *workspace, gint64 idle_ms,
                          bool unless_current)
{
	LOCKED(&conversation->registry->lock);

	if (!unless_current || !conversation->current) {
		conversation->current =
			session_new(conversation->registry->host, conversation->warden, workspace, idle_ms);
		conversation->current->sway.taken_over = conversation->registry->taken_over;
		g_ptr_array_add(conversation->sessions, conversation->current);
	}
	return session_ref(conversation->current);
}

GPtrArray *conversation_list(Conversation *conversation)
{
	LOCKED(&conversation->registry->lock);

	return g_ptr_array_copy(conversation->sessions, copy_session, NULL);
}

/* With the registry's lock held. Calls that name no session must not fall into another one. */
static void take_out(Conversation *conversation, Session *session)
{
	if (conversation->current == session)
		conversation->current = NULL;
	g_ptr_array_remove(conversation->sessions, session);
}

void conversation_end(Conversation *conversation, Session *session, bool close)
{
	g_mutex_lock(&conversation->registry->lock);
	take_out(conversation, session);
	g_mutex_unlock(&conversation->registry->lock);
	session_end(session, close);
}

static bool is_idle(Session *session)
{
	LOCKED(&session->lock);

	return !session->turns.length && !g_atomic_int_get(&session->sway.taken_over) &&
	       deadline_passed(session->idle_at);
}

void registry_release_idle(Registry *registry)
{
	g_autoptr(GPtrArray) idle = sessions_new();

	if (!registry->host->has_browser(registry->host))
		return;
	g_mutex_lock(&registry->lock);
	for (guint i = 0; i < registry->conversations->len; i++) {
		Conversation *conversation = registry->conversations->pdata[i];

		for (guint k = conversation->sessions->len; k-- > 0;) {
			Session *session = conversation->sessions->pdata[k];

			if (!is_idle(session))
				continue;
			g_ptr_array_add(idle, session_ref(session));
			take_out(conversation, session);
		}
	}
	g_mutex_unlock(&registry->lock);
	for (guint i = 0; i < idle->len; i++)
		session_end(idle->pdata[i], false);
}

Host *registry_host(const Registry *registry)
{
	return registry->host;
}

GPtrArray *registry_sessions(Registry *registry)
{
	LOCKED(&registry->lock);
	GPtrArray *all = sessions_new();

	for (guint i = 0; i < registry->conversations->len; i++)
		g_ptr_array_extend(all, ((const Conversation *)registry->conversations->pdata[i])->sessions,
		                   copy_session, NULL);
	return all;
}

bool registry_is_taken_over(Registry *registry)
{
	LOCKED(&registry->lock);

	return registry->taken_over;
}

void registry_set_taken_over(Registry *registry, bool taken_over)
{
	LOCKED(&registry->lock);

	registry->taken_over = taken_over;
}

bool registry_has_tab(Registry *registry, const char *tab)
{
	g_autoptr(GPtrArray) sessions = registry_sessions(registry);

	for (guint i = 0; i < sessions->len; i++)
		if (session_has_tab(sessions->pdata[i], tab))
			return true;
	return false;
}
