/* The resident agent's socket in the work folder, which carries lines of JSON. */
#pragma once

#include "cdp-agent/sync/workdir.h"
#include "common/clock.h"

/* One connection. Zero it with LINE_NONE. */
typedef struct {
	Fd fd;
	Buffer input;
	size_t taken, searched; /* of `input` */
	size_t max_bytes;       /* of a line; 0 for 64 MiB */
	bool overlong;          /* the line last read was longer, and is cut */
	bool ended;
} Line;

#define LINE_NONE ((Line){ .fd = -1 })

void line_clear(Line *line);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Line, line_clear)

/* The next line, until the next call. Absent at the end, or after the deadline. */
Span line_read(Line *line, Deadline deadline);
bool line_write(Line *line, Span text);

/* Runs on a thread of its own for each connection from our own user or from root. */
typedef void (*DoorFunc)(Line *line, void *data);

typedef struct Door Door;

Door *door_open(const Workdir *dir, DoorFunc serve, void *data, GError **error);

/* Ends the reading side of each connection, and waits for their threads. */
void door_close(Door *door);

/* Connects, if an agent of our own user or of the folder's owner listens. */
bool door_knock(const Workdir *dir, Line *line);
