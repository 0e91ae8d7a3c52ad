#include "cdp-agent/cdp/io.h"

static void *serve(void *context)
{
	g_main_context_push_thread_default(context);
	for (;;)
		g_main_context_iteration(context, TRUE);
	return NULL;
}

static void *start(void *unused)
{
	GMainContext *context = g_main_context_new();

	g_thread_unref(g_thread_new("io", serve, context));
	return context;
}

GSource *io_attach(GSource *source, GSourceFunc func, void *data, GDestroyNotify free_data)
{
	static GOnce context = G_ONCE_INIT;

	g_source_set_priority(source, G_PRIORITY_DEFAULT);
	g_source_set_callback(source, func, data, free_data);
	g_source_attach(source, g_once(&context, start, NULL));
	return source;
}

void io_detach(void *source)
{
	g_source_destroy(source);
	g_source_unref(source);
}

void io_post(GSourceFunc func, void *data)
{
	g_source_unref(io_attach(g_idle_source_new(), func, data, NULL));
}

typedef struct {
	GSourceFunc func;
	void *data;
	GAsyncQueue *done;
} Errand;

static gboolean run_errand(void *data)
{
	Errand *errand = data;
	g_autoptr(GAsyncQueue) done = g_async_queue_ref(errand->done);

	errand->func(errand->data);
	g_async_queue_push(done, errand);
	return G_SOURCE_REMOVE;
}

void io_run(GSourceFunc func, void *data)
{
	g_autoptr(GAsyncQueue) done = g_async_queue_new();
	Errand errand = { func, data, done };

	io_post(run_errand, &errand);
	g_async_queue_pop(done);
}
