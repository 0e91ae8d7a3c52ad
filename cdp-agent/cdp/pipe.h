/* CDP over the two pipes of --remote-debugging-pipe, where a NUL ends each message. No other process can join
 * it. */
#pragma once

#include "lib/span.h"

typedef struct Pipe Pipe;

/* Runs on the I/O thread. `message` is NULL when the browser has gone. */
typedef void (*PipeFunc)(GBytes *message, void *data);

/* Takes both descriptors over. */
Pipe *pipe_new(int from_browser, int to_browser, PipeFunc on_message, void *data);

/* For any thread. A NUL must follow the text. After pipe_close() it does nothing. */
void pipe_send(Pipe *pipe, Span text);

/* For the I/O thread. */
void pipe_close(Pipe *pipe);
void pipe_free(Pipe *pipe);
