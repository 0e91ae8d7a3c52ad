#include "cdp-agent/panel/meter.h"

G_DECLARE_FINAL_TYPE(Meter, meter, PANEL, METER, GFilterInputStream)

struct _Meter { /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): GLib picks the name */
	GFilterInputStream parent;
	GIOStream *connection;
	size_t allowance;
};

static GPollableInputStream *source_of(void *meter)
{
	return G_POLLABLE_INPUT_STREAM(g_io_stream_get_input_stream(PANEL_METER(meter)->connection));
}

static gboolean is_readable(GPollableInputStream *meter)
{
	return g_pollable_input_stream_is_readable(source_of(meter));
}

static GSource *create_source(GPollableInputStream *meter, GCancellable *cancellable)
{
	g_autoptr(GSource) ready = g_pollable_input_stream_create_source(source_of(meter), NULL);

	return g_pollable_source_new_full(meter, ready, cancellable);
}

static gssize read_nonblocking(GPollableInputStream *stream, void *buffer, gsize count, GError **error)
{
	Meter *meter = PANEL_METER(stream);

	if (!meter->allowance) {
		g_set_error(error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE, "the message is too large");
		return -1;
	}

	gssize got = g_pollable_input_stream_read_nonblocking(source_of(meter), buffer,
	                                                      MIN(count, meter->allowance), NULL, error);

	meter->allowance -= (size_t)MAX(got, 0);
	return got;
}

static void pollable_init(GPollableInputStreamInterface *interface)
{
	interface->is_readable = is_readable;
	interface->create_source = create_source;
	interface->read_nonblocking = read_nonblocking;
}

/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
G_DEFINE_TYPE_WITH_CODE(Meter, meter, G_TYPE_FILTER_INPUT_STREAM,
                        G_IMPLEMENT_INTERFACE(G_TYPE_POLLABLE_INPUT_STREAM, pollable_init))

static gboolean close_connection(GInputStream *meter, GCancellable *cancellable, GError **error)
{
	return g_io_stream_close(PANEL_METER(meter)->connection, cancellable, error);
}

static void finalize(GObject *meter)
{
	g_object_unref(PANEL_METER(meter)->connection);
	G_OBJECT_CLASS(meter_parent_class)->finalize(meter);
}

static void meter_class_init(MeterClass *class)
{
	G_OBJECT_CLASS(class)->finalize = finalize;
	G_INPUT_STREAM_CLASS(class)->close_fn = close_connection;
}

static void meter_init(Meter *meter)
{
}

GIOStream *meter_wrap(GIOStream *connection, size_t allowance)
{
	g_autoptr(Meter) meter =
		g_object_new(meter_get_type(), "base-stream", g_io_stream_get_input_stream(connection), NULL);

	meter->connection = g_object_ref(connection);
	meter->allowance = allowance;
	return g_simple_io_stream_new(G_INPUT_STREAM(meter), g_io_stream_get_output_stream(connection));
}

void meter_allow(GIOStream *metered, size_t allowance)
{
	PANEL_METER(g_io_stream_get_input_stream(metered))->allowance = allowance;
}
