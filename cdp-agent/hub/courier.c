#include "cdp-agent/hub/courier.h"

#include "common/clock.h"
#include "common/command.h"
#include "common/lock.h"

#define PULL_EVERY_MS 2000
#define RETRY_FIRST_MS 1000
#define RETRY_MAX_MS 30000

/* A tool call waits this long for the service, and less for one that has kept the last call waiting. */
#define PATIENCE_MS 3000
#define SHORT_PATIENCE_MS 250

struct Courier {
	Work *work;
	Client *client;
	void (*on_news)(void *data);
	void *data;
	GThread *thread;

	GMutex lock;
	GCond changed;
	guint64 asked, served; /* counts of courier_ask() */
	bool nudged, stopping, slow;
	char *trouble;
};

static void take_result(Courier *courier, const GError *error)
{
	if (courier->stopping)
		return;
	if (error && g_strcmp0(error->message, courier->trouble) != 0)
		command_say("%s (changes are kept in the work folder, and this is retried)", error->message);
	else if (!error && courier->trouble)
		command_say("the service is back");
	g_free(courier->trouble);
	courier->trouble = error ? g_strdup(error->message) : NULL;
	courier->slow = error != NULL;
}

static bool is_wanted(const Courier *courier)
{
	return courier->stopping || courier->asked > courier->served ||
	       (courier->nudged && !courier->trouble);
}

static void *serve(void *data)
{
	Courier *courier = data;
	LOCKED(&courier->lock);
	gint64 retry_ms = 0;

	for (;;) {
		Deadline next = deadline_in(retry_ms ? retry_ms : PULL_EVERY_MS);

		while (!is_wanted(courier) && g_cond_wait_until(&courier->changed, &courier->lock, next))
			continue;
		if (courier->stopping)
			return NULL;

		g_autoptr(GError) error = NULL;
		guint64 asked = courier->asked;
		bool news = false;

		courier->nudged = false;
		g_mutex_unlock(&courier->lock);
		uplink_exchange(courier->work, client_service(courier->client), &news, &error);
		if (news)
			courier->on_news(courier->data);
		g_mutex_lock(&courier->lock);
		take_result(courier, error);
		retry_ms = error ? CLAMP(retry_ms * 2, RETRY_FIRST_MS, RETRY_MAX_MS) : 0;
		courier->served = asked;
		g_cond_broadcast(&courier->changed);
	}
}

Courier *courier_start(Work *work, Client *client, void (*on_news)(void *data), void *data)
{
	Courier *courier = g_new(Courier, 1);

	*courier = (Courier){ .work = work, .client = client, .on_news = on_news, .data = data };
	courier->thread = g_thread_new("courier", serve, courier);
	return courier;
}

static void raise_flag(Courier *courier, bool *flag)
{
	LOCKED(&courier->lock);

	*flag = true;
	g_cond_broadcast(&courier->changed);
}

void courier_stop(Courier *courier)
{
	raise_flag(courier, &courier->stopping);
	client_interrupt(courier->client);
	g_thread_join(courier->thread);
	client_resume(courier->client);
	g_free(courier->trouble);
	g_free(courier);
}

void courier_nudge(Courier *courier)
{
	raise_flag(courier, &courier->nudged);
}

guint64 courier_ask(Courier *courier)
{
	LOCKED(&courier->lock);

	g_cond_broadcast(&courier->changed);
	return ++courier->asked;
}

void courier_await(Courier *courier, guint64 ticket)
{
	LOCKED(&courier->lock);
	Deadline deadline = deadline_in(courier->slow ? SHORT_PATIENCE_MS : PATIENCE_MS);

	while (courier->served < ticket && g_cond_wait_until(&courier->changed, &courier->lock, deadline))
		continue;
	courier->slow |= courier->served < ticket;
}

char *courier_trouble(Courier *courier)
{
	LOCKED(&courier->lock);

	return g_strdup(courier->trouble ? courier->trouble
	                : courier->slow  ? "the service is slow to answer"
	                                 : NULL);
}
