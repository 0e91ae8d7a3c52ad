/* A page's frames, each with our scripts in a world of their own, where the site cannot see or change them.
 * For the page call whose turn it is. Frames last until the page's epoch changes. */
#pragma once

#include "cdp-agent/session/page.h"

/* The name of that world, and of the group of our objects in it. */
#define FRAME_WORLD "cdp-agent"

typedef struct Frame Frame;

struct Frame {
	Page *page;
	char *id;
	char *channel; /* the CDP session of its process */
	bool owns_channel;
	char *kit;      /* the scripts' object; NULL once its document has gone */
	Frame *parent;  /* NULL for the page's own */
	unsigned owner; /* the ref of its element in the parent */
	GArray *refs;   /* pairs of the first and the last ref that it has given out */
};

void frame_free(Frame *frame);

/* Call first: it drops the frames of an earlier epoch. */
Frame *frame_of_page(Page *page, Task *task, GError **error);

/* The frame inside an element. NULL with no error if it has no document that may be read. */
Frame *frame_inside(Frame *parent, Task *task, unsigned owner, GError **error);

/* The frame that gave out a ref, or NULL. */
Frame *frame_of_ref(Page *page, unsigned ref);

/* Calls a method of the kit with one argument, which is taken over and may be NULL.
 * Fails with CDP_ERROR_REFUSED if the document has gone. */
CdpCall *frame_call(Frame *frame, Task *task, const char *method, json_object *argument, GError **error);

/* A member of the object that the method returned. */
Span frame_result(const CdpCall *call, const char *member);

/* The id of an element's remote object. */
char *frame_element(Frame *frame, Task *task, unsigned ref, GError **error);

/* Shows the kit the closed shadow roots of the elements that it suspects of having one. Returns whether there
 * was any. */
bool frame_open_shadows(Frame *frame, Task *task, const CdpCall *call);
