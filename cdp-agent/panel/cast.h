/* One viewer's live picture of one tab, on a CDP session of its own. For the viewer's thread.
 *
 * Each picture is one binary message: the cast's serial number, the viewport's width and its height, as
 * buffer_add_number() writes them, and then a JPEG. */
#pragma once

#include "cdp-agent/cdp/cdp.h"
#include "cdp-agent/panel/link.h"

typedef struct {
	Cdp *cdp;
	Link *link;
	gint64 serial;
	char *tab;
	char *parent, *channel; /* CDP sessions: of the browser, and below it of the tab */
	bool in_front;
	Deadline retry_at;

	GMutex lock;     /* for what follows, which the I/O thread writes */
	gint64 round;    /* the browser's number for this screencast; 0 until a picture comes */
	unsigned unseen; /* pictures that the viewer has yet to draw */
	bool loading, crashed;
	char *dialog_type, *dialog_message, *dialog_default;
} Cast;

/* NULL if the tab has gone. */
Cast *cast_open(Cdp *cdp, const char *tab, Link *link, gint64 serial);
void cast_close(Cast *cast);

/* Call it now and then. It starts the pictures, which a tab between two documents refuses, and keeps a tab
 * that no session has drawing. */
void cast_tend(Cast *cast, bool has_session);

/* The viewer has drawn a picture. The browser sends no more than a few ahead of that. */
void cast_acknowledge(Cast *cast);
