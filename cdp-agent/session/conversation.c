#include "cdp-agent/session/conversation.h"

struct Registry {
	Host *host;
	GMutex lock;
	GPtrArray *conversations;
};

static GPtrArray *sessions_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)session_unref);
}

static void conversation_free(Conversation *conversation)
{
	for (guint i = 0; i < conversation->sessions->len; i++)
		session_end(conversation->sessions->pdata[i], false);
	g_ptr_array_unref(conversation->sessions);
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

Conversation *conversation_enter(Registry *registry, const char *id)
{
	LOCKED(&registry->lock);

	for (guint i = 0; id && i < registry->conversations->len; i++) {
		Conversation *conversation = registry->conversations->pdata[i];

		if (g_strcmp0(conversation->id, id) == 0) {
			conversation->clients++;
			return conversation;
		}
	}

	Conversation *conversation = g_new(Conversation, 1);

	*conversation = (Conversation){
		.registry = registry, .id = g_strdup(id), .clients = 1, .sessions = sessions_new()
	};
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
		conversation->current = session_new(conversation->registry->host, workspace, idle_ms);
		g_ptr_array_add(conversation->sessions, conversation->current);
	}
	return session_ref(conversation->current);
}

GPtrArray *conversation_list(Conversation *conversation)
{
	LOCKED(&conversation->registry->lock);

	return g_ptr_array_copy(conversation->sessions, (GCopyFunc)(void (*)(void))session_ref, NULL);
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

	return !session->turns.length && deadline_passed(session->idle_at);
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

bool registry_has_tab(Registry *registry, const char *tab)
{
	LOCKED(&registry->lock);

	for (guint i = 0; i < registry->conversations->len; i++) {
		const GPtrArray *sessions =
			((const Conversation *)registry->conversations->pdata[i])->sessions;

		for (guint k = 0; k < sessions->len; k++)
			if (session_has_tab(sessions->pdata[k], tab))
				return true;
	}
	return false;
}
