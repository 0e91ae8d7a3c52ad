#include "cdp-agent/hub/usher.h"

#include "cdp-agent/tools/dispatch.h"
#include "cdp-agent/tools/handlers.h"

/* How long a hub waits for its first client, and for another after its last. */
#define FIRST_CLIENT_MS 10000
#define LINGER_MS 1000

#define SWEEP_MAX_MS ((gint64)5 * 60 * 1000)
#define SWEEPS_PER_IDLE 6
#define MAX_CALLS 256
#define QUESTION_POLL_MS 20

struct Usher {
	Host *host;
	char *work_folder;
	Registry *registry;
	Cards *cards;
	Mask *mask;
	GThread *sweeper;

	GMutex lock;
	GCond changed;
	GPtrArray *workspaces; /* every one that has been seen */
	gint64 sweep_ms;
	unsigned clients;
	Deadline deserted_at;
	bool closed;
};

typedef struct {
	Caller caller;
	Line *line;
	GMutex writing;

	GMutex lock;
	GPtrArray *errands;
} Client;

/* A call that is under way. */
typedef struct {
	Client *client;
	gint64 id;
	ToolCall *call;
	gint64 card; /* the last question that it was given */
} Errand;

static void send_line(Client *client, gint64 id, const char *member, json_object *value)
{
	g_autoptr(json_object) message = jsonc_object("id", json_object_new_int64(id), member, value, NULL);
	LOCKED(&client->writing);

	line_write(client->line, jsonc_span(message));
}

static Errand *find_errand(const Client *client, gint64 id)
{
	for (guint i = 0; i < client->errands->len; i++)
		if (((const Errand *)client->errands->pdata[i])->id == id)
			return client->errands->pdata[i];
	return NULL;
}

/* Gives each call one question at a time, of those that hold it up. Returns whether there is any call. */
static bool put_questions(Client *client)
{
	Cards *cards = client->caller.cards;
	LOCKED(&client->lock);

	for (guint i = 0; i < client->errands->len; i++) {
		Errand *errand = client->errands->pdata[i];
		Task *task = &errand->call->task;

		if (cards_is_open(cards, errand->card))
			continue;

		g_autofree char *text = cards_claim(cards, task, &errand->card);

		if (!text)
			text = cards_claim(cards, g_atomic_pointer_get(&task->sway), &errand->card);
		if (text)
			send_line(client, errand->id, "ask",
			          jsonc_object("card", json_object_new_int64(errand->card), "text",
			                       jsonc_string(text), NULL));
	}
	return client->errands->len > 0;
}

static void run_errand(void *data, void *unused)
{
	g_autofree Errand *errand = data;
	Client *client = errand->client;
	json_object *result = dispatch_run(errand->call);

	g_mutex_lock(&client->lock);
	g_ptr_array_remove_fast(client->errands, errand);
	g_mutex_unlock(&client->lock);
	cards_answer(client->caller.cards, errand->card, false);
	send_line(client, errand->id, "result", result);
	dispatch_free(errand->call);
}

static void take_message(Client *client, GThreadPool *workers, Span message)
{
	gint64 id = (gint64)json_number(json_get(message, "id"), 0);
	const Tool *tool = tool_named(json_get(message, "tool"));
	LOCKED(&client->lock);
	Errand *errand = find_errand(client, id);

	if (tool && !errand) {
		errand = g_memdup2(
			&(Errand){ client, id,
		                   dispatch_accept(&client->caller, tool, json_get(message, "arguments")),
		                   0 },
			sizeof *errand);
		g_ptr_array_add(client->errands, errand);
		g_thread_pool_push(workers, errand, NULL);
	} else if (errand && json_get(message, "cancel").data) {
		g_atomic_int_set(&errand->call->task.cancelled, true);
	} else if (errand && errand->card == (gint64)json_number(json_get(message, "card"), -1)) {
		cards_reply(client->caller.cards, errand->card,
		            (Answer)CLAMP(json_number(json_get(message, "answer"), ANSWER_NO), ANSWER_NO,
		                          ANSWER_NO_ONE));
	}
}

static void serve_calls(Client *client)
{
	/* A call that waits for its turn has a thread too, and earlier calls get theirs first. */
	GThreadPool *workers = g_thread_pool_new(run_errand, NULL, MAX_CALLS, FALSE, NULL);

	for (;;) {
		Span message = line_read(client->line, put_questions(client) ? deadline_in(QUESTION_POLL_MS)
		                                                             : G_MAXINT64 / 2);

		if (message.data)
			take_message(client, workers, message);
		else if (client->line->ended)
			break;
	}
	g_mutex_lock(&client->lock);
	for (guint i = 0; i < client->errands->len; i++)
		g_atomic_int_set(&((Errand *)client->errands->pdata[i])->call->task.cancelled, true);
	g_mutex_unlock(&client->lock);
	g_thread_pool_free(workers, FALSE, TRUE);
}

static gboolean has_root(const void *workspace, const void *root)
{
	return g_str_equal(((const Workspace *)workspace)->root, root);
}

static bool admit(Usher *usher, Workspace *workspace, gint64 idle_ms)
{
	LOCKED(&usher->lock);

	if (usher->closed)
		return false;
	if (!g_ptr_array_find_with_equal_func(usher->workspaces, workspace->root, has_root, NULL))
		g_ptr_array_add(usher->workspaces, workspace_ref(workspace));
	usher->clients++;
	usher->sweep_ms = MIN(usher->sweep_ms, MAX(idle_ms / SWEEPS_PER_IDLE, 1));
	g_cond_signal(&usher->changed);
	return true;
}

void usher_serve(Usher *usher, Line *line, const Terms *terms, bool sensitive)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Workspace) workspace =
		workspace_new(terms->workspace ? terms->workspace : "", usher->work_folder, &error);
	g_autoptr(Warden) warden =
		workspace ? sentry_new(&terms->rules, usher->host, usher->cards, usher->mask, &error) : NULL;

	if (!warden)
		order_answer(line, NULL, error);
	if (!warden || !admit(usher, workspace, terms->idle_ms))
		return;

	g_autoptr(Secrets) secrets = secrets_new();
	Client client = {
		.caller = { .host = usher->host,
		            .cards = usher->cards,
		            .conversation = conversation_enter(usher->registry, terms->conversation, warden),
		            .workspace = workspace,
		            .timeout_ms = terms->timeout_ms,
		            .idle_ms = terms->idle_ms,
		            .needs_consent = terms->consent ? g_str_equal(terms->consent, "ask") : sensitive,
		            .denied = terms->rules.denied,
		            .secrets = secrets },
		.line = line,
		.errands = g_ptr_array_new()
	};

	for (char **secret = terms->rules.secrets; secret && *secret; secret++)
		secrets_add(secrets, span_of(*secret));
	order_answer(line, json_object_new_object(), NULL);
	serve_calls(&client);
	g_ptr_array_unref(client.errands);
	g_mutex_lock(&usher->lock);
	usher->clients--;
	usher->deserted_at = deadline_in(LINGER_MS);
	g_mutex_unlock(&usher->lock);
	conversation_leave(client.caller.conversation);
}

static void *sweep(void *data)
{
	Usher *usher = data;
	LOCKED(&usher->lock);

	while (!usher->closed) {
		for (guint i = 0; i < usher->workspaces->len; i++)
			shots_sweep(usher->workspaces->pdata[i]);
		g_cond_wait_until(&usher->changed, &usher->lock, deadline_in(usher->sweep_ms));
		g_mutex_unlock(&usher->lock);
		registry_release_idle(usher->registry);
		g_mutex_lock(&usher->lock);
	}
	return NULL;
}

Usher *usher_new(Host *host, const char *work_folder)
{
	Usher *usher = g_new(Usher, 1);

	*usher = (Usher){ .host = host,
		          .work_folder = g_strdup(work_folder),
		          .registry = registry_new(host),
		          .cards = cards_new(host),
		          .mask = mask_new(host),
		          .workspaces = g_ptr_array_new_with_free_func((GDestroyNotify)workspace_unref),
		          .sweep_ms = SWEEP_MAX_MS,
		          .deserted_at = deadline_in(FIRST_CLIENT_MS) };
	usher->sweeper = g_thread_new("sweeper", sweep, usher);
	return usher;
}

Registry *usher_registry(const Usher *usher)
{
	return usher->registry;
}

Cards *usher_cards(const Usher *usher)
{
	return usher->cards;
}

GPtrArray *usher_workspaces(Usher *usher)
{
	LOCKED(&usher->lock);

	return g_ptr_array_copy(usher->workspaces, (GCopyFunc)(void (*)(void))workspace_ref, NULL);
}

bool usher_close_if_left(Usher *usher)
{
	LOCKED(&usher->lock);

	usher->closed |= !usher->clients && usher->workspaces->len;
	return usher->closed;
}

bool usher_close_if_deserted(Usher *usher)
{
	LOCKED(&usher->lock);

	usher->closed |= !usher->clients && deadline_passed(usher->deserted_at);
	return usher->closed;
}

void usher_free(Usher *usher)
{
	g_mutex_lock(&usher->lock);
	usher->closed = true;
	g_cond_signal(&usher->changed);
	g_mutex_unlock(&usher->lock);
	g_thread_join(usher->sweeper);
	registry_free(usher->registry);
	cards_free(usher->cards);
	mask_free(usher->mask);
	g_ptr_array_unref(usher->workspaces);
	g_free(usher->work_folder);
	g_free(usher);
}
