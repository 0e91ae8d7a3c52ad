#include "cdp-agent/session/element.h"

/* An element gets this long to appear or be ready. A cover that is fading gets less: most are there to stay.
 */
#define PATIENCE_MS 5000
#define COVER_PATIENCE_MS 1000
#define POLL_US 20000
#define MAX_DEPTH 8

static bool is_gone(const GError *error)
{
	return g_error_matches(error, CDP_ERROR, CDP_ERROR_REFUSED);
}

typedef struct {
	const char *method, *wanted;
	Element visible, hidden;
} Search;

static bool search_frame(Frame *frame, Task *task, Search *search, unsigned depth, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(CdpCall) call =
		frame_call(frame, task, search->method, jsonc_string(search->wanted), &failure);

	if (!call && !is_gone(failure))
		g_propagate_error(error, g_steal_pointer(&failure));
	if (!call)
		return failure != NULL;
	if (frame_open_shadows(frame, task, call))
		return search_frame(frame, task, search, depth, error);

	unsigned visible = (unsigned)json_number(frame_result(call, "visible"), 0),
		 hidden = (unsigned)json_number(frame_result(call, "hidden"), 0);

	if (visible)
		search->visible = (Element){ frame, visible };
	if (hidden && !search->hidden.frame)
		search->hidden = (Element){ frame, hidden };
	JSON_FOR_EACH(owner, frame_result(call, "frames")) {
		Frame *child = search->visible.frame || depth == MAX_DEPTH
		                       ? NULL
		                       : frame_inside(frame, task, (unsigned)json_number(owner, 0), NULL);

		if (child && !search_frame(child, task, search, depth + 1, error))
			return false;
	}
	return true;
}

static bool search_page(Page *page, Task *task, Search *search, GError **error)
{
	Frame *top = frame_of_page(page, task, error);

	return top && search_frame(top, task, search, 0, error);
}

bool element_search(Page *page, Task *task, const char *method, const char *wanted, Element *found,
                    GError **error)
{
	Search search = { .method = method, .wanted = wanted };
	bool searched = search_page(page, task, &search, error);

	*found = search.visible;
	return searched;
}

static bool parse_ref(const char *text, guint64 *ref)
{
	return text[0] == 'e' && g_ascii_string_to_unsigned(text + 1, 10, 1, G_MAXUINT, ref, NULL);
}

static bool call_stale(const char *ref, GError **error)
{
	return task_fail(
		error, "The ref %.20s is stale or unknown. Take a new snapshot, and use a ref from it.", ref);
}

/* Leaves `element->frame` NULL if nothing matches yet. */
static bool locate(Page *page, Task *task, Locator locator, Element *element, GError **error)
{
	Search search = { .method = "find", .wanted = locator.selector };
	guint64 ref = 0;

	if (locator.selector) {
		bool searched = search_page(page, task, &search, error);

		*element = search.visible.frame ? search.visible : search.hidden;
		return searched;
	}
	if (!frame_of_page(page, task, error))
		return false;
	if (!parse_ref(locator.ref, &ref))
		return task_fail(
			error, "That ref is unknown. A ref is written like e12, and comes from a snapshot.");
	*element = (Element){ frame_of_ref(page, (unsigned)ref), (unsigned)ref };
	return element->frame || call_stale(locator.ref, error);
}

static json_object *with_ref(json_object *argument, unsigned ref)
{
	json_object_object_add(argument, "ref", json_object_new_int64(ref));
	return json_object_get(argument);
}

/* Takes a point from the element's frame out to the page. */
static CdpCall *lift(CdpCall *call, const Frame *frame, Task *task, GError **error)
{
	for (; call && frame->parent && !frame_result(call, "wait").data; frame = frame->parent) {
		g_autoptr(json_object) point = jsonc_object("x", jsonc_raw(frame_result(call, "x")), "y",
		                                            jsonc_raw(frame_result(call, "y")), "link",
		                                            jsonc_raw(frame_result(call, "link")), NULL);
		g_autoptr(CdpCall) inner = call;

		call = inner ? frame_call(frame->parent, task, "lift", with_ref(point, frame->owner), error)
		             : NULL;
	}
	return call;
}

static bool give_up(Locator locator, const CdpCall *call, GError **error)
{
	g_autofree char *reason = call ? page_quote(frame_result(call, "wait"), 300) : NULL;

	if (!reason)
		return task_fail(error, "No element matches %.200s. %s", locator.selector,
		                 parse_ref(locator.selector, &(guint64){ 0 })
		                         ? "That looks like a ref, which goes in `ref`."
		                         : "Take a snapshot to see the page.");
	return task_fail(error, "The element %.200s is %s. Take a snapshot to see why.",
	                 locator.selector ? locator.selector : locator.ref, reason);
}

CdpCall *element_call(Page *page, Task *task, Locator locator, const char *method, json_object *argument,
                      Element *element, GError **error)
{
	g_autoptr(json_object) owned = argument;
	/* The reason is worth more to the model than a timeout. */
	gint64 patience_ms = MIN(PATIENCE_MS, deadline_left_ms(task->deadline) * 3 / 4);
	Deadline patience = deadline_in(patience_ms),
		 cover_patience = deadline_in(MIN(COVER_PATIENCE_MS, patience_ms));

	for (; locate(page, task, locator, element, error); g_usleep(POLL_US)) {
		g_autoptr(GError) failure = NULL;
		g_autoptr(CdpCall) call = element->frame ? frame_call(element->frame, task, method,
		                                                      with_ref(owned, element->ref), &failure)
		                                         : NULL;

		if (g_str_equal(method, "point"))
			call = lift(call, element->frame, task, &failure);
		if (call && !frame_result(call, "wait").data)
			return g_steal_pointer(&call);
		if (is_gone(failure) && locator.ref)
			call_stale(locator.ref, error);
		else if (failure && !is_gone(failure))
			g_propagate_error(error, g_steal_pointer(&failure));
		else if (deadline_passed(call && frame_result(call, "covered").data ? cover_patience
		                                                                    : patience))
			give_up(locator, call, error);
		else if (task_check(task, error))
			continue;
		break;
	}
	return NULL;
}
