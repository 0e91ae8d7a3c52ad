/* Linked into cdp-agent by --enable-sanitizers=thread.
 *
 * GLib is not instrumented and locks with futexes, so ThreadSanitizer cannot see the order that it gives to
 * threads. Each function here stands in front of GLib's own, and declares the order that the manual promises
 * for it.
 *
 * The sanitizer holds a signal back while a thread waits on a futex, so such a build may not hear SIGTERM. */
#include <dlfcn.h>
#include <glib.h>
#include <sanitizer/tsan_interface.h>

#define REAL(name)                                                                                           \
	({                                                                                                   \
		static void *found;                                                                          \
		void *function = __atomic_load_n(&found, __ATOMIC_RELAXED);                                  \
		if (!function) {                                                                             \
			function = dlsym(RTLD_NEXT, #name);                                                  \
			__atomic_store_n(&found, function, __ATOMIC_RELAXED);                                \
		}                                                                                            \
		(__typeof__(&name))function;                                                                 \
	})

void g_mutex_lock(GMutex *mutex)
{
	REAL(g_mutex_lock)(mutex);
	__tsan_acquire(mutex);
}

void g_mutex_unlock(GMutex *mutex)
{
	__tsan_release(mutex);
	REAL(g_mutex_unlock)(mutex);
}

void g_cond_wait(GCond *cond, GMutex *mutex)
{
	__tsan_release(mutex);
	REAL(g_cond_wait)(cond, mutex);
	__tsan_acquire(mutex);
}

gboolean g_cond_wait_until(GCond *cond, GMutex *mutex, gint64 end_time)
{
	__tsan_release(mutex);

	gboolean signalled = REAL(g_cond_wait_until)(cond, mutex, end_time);

	__tsan_acquire(mutex);
	return signalled;
}

void g_async_queue_push(GAsyncQueue *queue, void *data)
{
	__tsan_release(queue);
	REAL(g_async_queue_push)(queue, data);
}

static void *popped(GAsyncQueue *queue, void *data)
{
	if (data)
		__tsan_acquire(queue);
	return data;
}

void *g_async_queue_pop(GAsyncQueue *queue)
{
	return popped(queue, REAL(g_async_queue_pop)(queue));
}

void *g_async_queue_try_pop(GAsyncQueue *queue)
{
	return popped(queue, REAL(g_async_queue_try_pop)(queue));
}

void *g_async_queue_timeout_pop(GAsyncQueue *queue, guint64 timeout)
{
	return popped(queue, REAL(g_async_queue_timeout_pop)(queue, timeout));
}

typedef struct {
	GFunc func;
	void *data;
} PoolWork;

static void work_in_order(void *item, void *data)
{
	PoolWork *work = data;

	__tsan_acquire(item);
	work->func(item, work->data);
	__tsan_release(work);
}

GThreadPool *g_thread_pool_new(GFunc func, void *data, gint max_threads, gboolean exclusive, GError **error)
{
	PoolWork *work = g_memdup2(&(PoolWork){ func, data }, sizeof *work);

	return REAL(g_thread_pool_new)(work_in_order, work, max_threads, exclusive, error);
}

gboolean g_thread_pool_push(GThreadPool *pool, void *item, GError **error)
{
	__tsan_release(item);
	return REAL(g_thread_pool_push)(pool, item, error);
}

void g_thread_pool_free(GThreadPool *pool, gboolean immediate, gboolean wait)
{
	PoolWork *work = pool->user_data;

	REAL(g_thread_pool_free)(pool, immediate, wait);
	if (wait) {
		__tsan_acquire(work);
		g_free(work);
	}
}

typedef struct {
	GOnce *once;
	GThreadFunc func;
	void *arg;
} OnceCall;

/* g_once() is a macro, whose load of the status is instrumented. */
static void *call_once(void *data)
{
	OnceCall *call = data;

	call->once->retval = call->func(call->arg);
	__tsan_release((void *)&call->once->status);
	return call->once->retval;
}

void *g_once_impl(GOnce *once, GThreadFunc func, void *arg)
{
	void *result = REAL(g_once_impl)(once, call_once, &(OnceCall){ once, func, arg });

	__tsan_acquire((void *)&once->status);
	return result;
}

/* Only the last owner clears, and it follows all of the others. */
static _Thread_local GDestroyNotify clear_box;

static void clear_in_order(void *box)
{
	__tsan_acquire(box);
	if (clear_box)
		clear_box(box);
}

void g_atomic_rc_box_release_full(void *box, GDestroyNotify clear)
{
	clear_box = clear;
	__tsan_release(box);
	REAL(g_atomic_rc_box_release_full)(box, clear_in_order);
}

/* A source's callback follows whatever was done before the source was attached. */
typedef struct {
	GSourceFunc func;
	void *data;
	GDestroyNotify free_data;
} Callback;

static void callback_ref(void *callback)
{
	g_atomic_rc_box_acquire(callback);
}

static void callback_clear(void *data)
{
	Callback *callback = data;

	if (callback->free_data)
		callback->free_data(callback->data);
}

static void callback_unref(void *callback)
{
	g_atomic_rc_box_release_full(callback, callback_clear);
}

static void callback_get(void *own, GSource *source, GSourceFunc *func, void **data)
{
	Callback *callback = own;

	__tsan_acquire(source);
	*func = callback->func;
	*data = callback->data;
}

void g_source_set_callback(GSource *source, GSourceFunc func, void *data, GDestroyNotify free_data)
{
	static GSourceCallbackFuncs funcs = { callback_ref, callback_unref, callback_get };
	Callback *callback = g_atomic_rc_box_new(Callback);

	*callback = (Callback){ func, data, free_data };
	__tsan_release(callback);
	__tsan_release(source);
	g_source_set_callback_indirect(source, callback, &funcs);
}

guint g_source_attach(GSource *source, GMainContext *context)
{
	__tsan_release(source);
	return REAL(g_source_attach)(source, context);
}
