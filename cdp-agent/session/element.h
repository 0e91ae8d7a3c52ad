/* Finding an element in any of a page's frames, and waiting until it can be used. */
#pragma once

#include "cdp-agent/session/frame.h"

/* Either a selector or a ref. */
typedef struct {
	const char *selector, *ref;
} Locator;

typedef struct {
	Frame *frame;
	unsigned ref;
} Element;

typedef struct {
	double x, y;
} Point;

/* Looks once, with the kit's `find` or `hasText`. Leaves `found->frame` NULL if there is no visible match. */
bool element_search(Page *page, Task *task, const char *method, const char *wanted, Element *found,
                    GError **error);

/* Calls a method of the kit with {ref} added to `argument`, again and again while the element is missing or
 * the method says to wait. Takes `argument` over. What `point` gives is a point of the page, whatever the
 * frame. */
CdpCall *element_call(Page *page, Task *task, Locator locator, const char *method, json_object *argument,
                      Element *element, GError **error);
