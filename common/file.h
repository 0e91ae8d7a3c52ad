/* Files that hold secrets. */
#pragma once

#include "lib/buffer.h"

#include <unistd.h>

/* A file descriptor that closes itself. */
typedef int Fd;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Fd, close, -1)

/* Sets a G_FILE_ERROR from errno, as "<format>: <reason>", and returns false. */
bool file_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends everything up to the end of the file. Fails beyond `max_bytes`. `name` is for messages. */
bool file_read_fd(int fd, const char *name, size_t max_bytes, Buffer *out, GError **error);
bool file_read(const char *path, size_t max_bytes, Buffer *out, GError **error);

bool file_write_fd(int fd, const char *name, Span bytes, GError **error);

/* Puts a file of mode 0600 at `path` in one step, whatever the mode of the one before. A failure leaves that
 * one as it was. */
bool file_replace(const char *path, Span bytes, GError **error);

/* The text without the UTF-8 byte order mark that it may start with. */
Span file_skip_mark(Span text);

/* The next line of a typed file that is neither blank nor a # comment, without the space around it or a
 * byte order mark. Absent at the end. `number`, which may be NULL, counts the lines passed. */
Span file_next_line(Span *rest, unsigned *number);
