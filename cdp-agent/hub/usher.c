#include "cdp-agent/hub/usher.h"

#include "cdp-agent/tools/dispatch.h"
#include "cdp-agent/tools/handlers.h"

/* How long a hub waits for its first client, and for another after its last. */
#define FIRST_CLIENT_MS 10000
#define LINGER_MS 1000

#define SWEEP_MAX_MS ((gint64)5 * 60 * 1000)
#define SWEEPS_PER_IDLE 6
#define MAX_CALLS 256

struct Usher {
	Host *host;
	char *work_folder;
	Registry *registry;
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
	GCond changed;
	GPtrArray *errands;
} Client;

/* A call that is under way. */
typedef struct {
	Client *client;
	gint64 id;
	ToolCall *call;
	int answer; /* or -1 */
} Errand;

static void send_line(Client *client, gint64 id, const char *member, json_object *value)
{
	g_autoptr(json_object) message = jsonc_object("id", json_object_new_int64(id), member, value, NULL);
	LOCKED(&client->writing);

	line_write(client->line, jsonc_span(message));
}

static Errand *find_errand(const Client *client, gint64 id, const Task *task)
{
	for (guint i = 0; i < client->errands->len; i++) {
		Errand *errand = client->errands->pdata[i];

		if (task ? &errand->call->task == task : errand->id == id)
			return errand;
	}
	return NULL;
}

static Answer ask(Caller *caller, Task *task, const char *question, Deadline deadline)
{
	Client *client = (Client *)caller;

	g_mutex_lock(&client->lock);

	Errand *errand = find_errand(client, 0, task);

	errand->answer = -1;
	g_mutex_unlock(&client->lock);
	send_line(client, errand->id, "ask", jsonc_string(question));

	LOCKED(&client->lock);

	while (errand->answer < 0 && !g_atomic_int_get(&task->cancelled) &&
	       g_cond_wait_until(&client->changed, &client->lock, deadline))
		continue;
	return errand->answer < 0 ? ANSWER_NO : (Answer)errand->answer;
}

static void run_errand(void *data, void *unused)
{
	g_autofree Errand *errand = data;
	Client *client = errand->client;

	send_line(client, errand->id, "result", dispatch_run(errand->call));
	g_mutex_lock(&client->lock);
	g_ptr_array_remove_fast(client->errands, errand);
	g_cond_broadcast(&client->changed);
	g_mutex_unlock(&client->lock);
	dispatch_free(errand->call);
}

static void take_message(Client *client, GThreadPool *workers, Span message)
{
	gint64 id = (gint64)json_number(json_get(message, "id"), 0);
	const Tool *tool = tool_named(json_get(message, "tool"));
	LOCKED(&client->lock);
	Errand *errand = find_errand(client, id, NULL);

	if (tool && !errand) {
		errand = g_memdup2(
			&(Errand){ client, id,
		                   dispatch_accept(&client->caller, tool, json_get(message, "arguments")),
		                   -1 },
			sizeof *errand);
		g_ptr_array_add(client->errands, errand);
		g_thread_pool_push(workers, errand, NULL);
		return;
	}
	if (errand && json_get(message, "cancel").data)
		g_atomic_int_set(&errand->call->task.cancelled, true);
	else if (errand)
		errand->answer = (int)CLAMP(json_number(json_get(message, "answer"), ANSWER_NO), ANSWER_NO,
		                            ANSWER_NO_ONE);
	g_cond_broadcast(&client->changed);
}

static void serve_calls(Client *client)
{
	/* A call that waits for its turn has a thread too, and earlier calls get theirs first. */
	GThreadPool *workers = g_thread_pool_new(run_errand, NULL, MAX_CALLS, FALSE, NULL);

	for (Span message; (message = line_read(client->line, G_MAXINT64 / 2)).data || !client->line->ended;)
		if (message.data)
			take_message(client, workers, message);
	g_mutex_lock(&client->lock);
	for (guint i = 0; i < client->errands->len; i++)
		g_atomic_int_set(&((Errand *)client->errands->pdata[i])->call->task.cancelled, true);
	g_cond_broadcast(&client->changed);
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

	if (!workspace)
		order_answer(line, NULL, error);
	if (!workspace || !admit(usher, workspace, terms->idle_ms))
		return;

	Client client = { .caller = { usher->host, conversation_enter(usher->registry, terms->conversation),
		                      workspace, terms->timeout_ms, terms->idle_ms,
		                      terms->consent ? g_str_equal(terms->consent, "ask") : sensitive, ask },
		          .line = line,
		          .errands = g_ptr_array_new() };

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
		          .workspaces = g_ptr_array_new_with_free_func((GDestroyNotify)workspace_unref),
		          .sweep_ms = SWEEP_MAX_MS,
		          .deserted_at = deadline_in(FIRST_CLIENT_MS) };
	usher->sweeper = g_thread_new("sweeper", sweep, usher);
	return usher;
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
	g_ptr_array_unref(usher->workspaces);
	g_free(usher->work_folder);
	g_free(usher);
}
