/* The process's one I/O thread. It runs a GLib loop, and is the only thread that touches a WebSocket. */
#pragma once

#include <glib.h>

/* Has the I/O thread serve a source, and returns it. The thread starts at first need. */
GSource *io_attach(GSource *source, GSourceFunc func, void *data, GDestroyNotify free_data);

/* Ends and frees a source from io_attach(). Off the I/O thread, its function may still be running. */
void io_detach(void *source);

/* Runs `func` on the I/O thread, after everything posted before it. */
void io_post(GSourceFunc func, void *data);

/* The same, and waits for it. Not for the I/O thread itself. */
void io_run(GSourceFunc func, void *data);
