#include "cdp-agent/session/frame.h"

#include "cdp-agent/cdp/script.h"
#include "cdp-agent/cdp/targets.h"

/* A frame of another site can be frozen while the page is not. */
#define CHILD_PATIENCE_MS 2000

void frame_free(Frame *frame)
{
	Cdp *cdp = frame->page->cdp;

	if (frame->owns_channel)
		cdp_post(cdp, NULL, "Target.detachFromTarget",
		         jsonc_object("sessionId", jsonc_string(frame->channel), NULL));
	else if (!frame->parent)
		cdp_post(cdp, frame->channel, "Runtime.releaseObjectGroup",
		         jsonc_object("objectGroup", jsonc_string(FRAME_WORLD), NULL));
	g_array_unref(frame->refs);
	g_free(frame->id);
	g_free(frame->channel);
	g_free(frame->kit);
	g_free(frame);
}

static CdpCall *send_to(Frame *frame, const char *method, json_object *params)
{
	return cdp_send(frame->page->cdp, frame->channel, method, params);
}

static CdpCall *ask(Frame *frame, Task *task, const char *method, json_object *params, GError **error)
{
	return page_await(frame->page, task, send_to(frame, method, params), error);
}

static char *object_of(const CdpCall *call, const char *member)
{
	return call ? json_dup(json_get(cdp_result(call, member), "objectId")) : NULL;
}

/* A world of one name is made once, so asking again only tells its id. */
static CdpCall *open_world(Frame *frame, Task *task, GError **error)
{
	return ask(frame, task, "Page.createIsolatedWorld",
	           jsonc_object("frameId", jsonc_string(frame->id), "worldName", jsonc_string(FRAME_WORLD),
	                        NULL),
	           error);
}

static bool install(Frame *frame, Task *task, GError **error)
{
	g_autoptr(CdpCall) world = open_world(frame, task, error);

	if (!world)
		return false;

	/* Each script is a function that adds to the kit. */
	g_autofree char *source = g_strdup_printf("(%s)((%s)((%s)((%s)((%s)()))))", script_text("actions.js"),
	                                          script_text("challenge.js"), script_text("outline.js"),
	                                          script_text("roles.js"), script_text("kit.js"));
	g_autoptr(CdpCall) call = ask(frame, task, "Runtime.evaluate",
	                              jsonc_object("expression", jsonc_string(source), "contextId",
	                                           jsonc_raw(cdp_result(world, "executionContextId")),
	                                           "objectGroup", jsonc_string(FRAME_WORLD), NULL),
	                              error);

	frame->kit = call && !cdp_result(call, "exceptionDetails").data ? object_of(call, "result") : NULL;
	return frame->kit || (call && task_fail(error, "This page cannot be read."));
}

static Frame *add_frame(Page *page, const char *id, Frame *parent, unsigned owner)
{
	Frame frame = { .page = page,
		        .id = g_strdup(id),
		        .channel = g_strdup(parent ? parent->channel : page->channel),
		        .parent = parent,
		        .owner = owner,
		        .refs = g_array_new(FALSE, FALSE, sizeof(unsigned[2])) };

	g_ptr_array_add(page->frames, g_memdup2(&frame, sizeof frame));
	return page->frames->pdata[page->frames->len - 1];
}

static unsigned epoch_of(Page *page)
{
	LOCKED(&page->session->lock);

	return page->epoch;
}

Frame *frame_of_page(Page *page, Task *task, GError **error)
{
	for (;;) {
		unsigned epoch = epoch_of(page);
		g_autoptr(GError) failure = NULL;

		if (page->frames->len && page->frames_epoch == epoch &&
		    ((const Frame *)page->frames->pdata[0])->kit)
			return page->frames->pdata[0];
		g_ptr_array_set_size(page->frames, 0);
		page->frames_epoch = epoch;

		/* A navigation may commit in the meantime. */
		if (!install(add_frame(page, page->id, NULL, 0), task, &failure) && epoch == epoch_of(page)) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return NULL;
		}
	}
}

static CdpCall *invoke(Frame *frame, Task *task, const char *method, json_object *argument, bool by_value,
                       GError **error)
{
	json_object *arguments = jsonc_array_of(jsonc_object("value", jsonc_string(method), NULL));
	g_autoptr(GError) failure = NULL;

	json_object_array_add(
		arguments,
		jsonc_object("value", json_object_new_int64(frame->page->session->refs_given), NULL));
	json_object_array_add(arguments, argument);

	g_autoptr(CdpCall) call =
		ask(frame, task, "Runtime.callFunctionOn",
	            jsonc_object("objectId", jsonc_string(frame->kit ? frame->kit : ""),
	                         "functionDeclaration", jsonc_string(script_text("invoke.js")), "arguments",
	                         arguments, "awaitPromise", json_object_new_boolean(true), "returnByValue",
	                         json_object_new_boolean(by_value), NULL),
	            &failure);

	if (g_error_matches(failure, CDP_ERROR, CDP_ERROR_REFUSED))
		g_clear_pointer(&frame->kit, g_free);
	if (!call) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return NULL;
	}

	Span thrown = json_get(cdp_result(call, "exceptionDetails"), "exception");
	g_autofree char *reason =
		thrown.data ? page_quote(json_get(thrown, json_is(json_get(thrown, "type"), "string")
	                                                          ? "value"
	                                                          : "description"),
	                                 1000)
			    : NULL;

	return !reason || task_fail(error, "%s", reason) ? g_steal_pointer(&call) : NULL;
}

Span frame_result(const CdpCall *call, const char *member)
{
	return json_get(json_get(cdp_result(call, "result"), "value"), member);
}

CdpCall *frame_call(Frame *frame, Task *task, const char *method, json_object *argument, GError **error)
{
	CdpCall *call = invoke(frame, task, method, jsonc_object("value", argument, NULL), true, error);
	unsigned *given = &frame->page->session->refs_given;
	unsigned range[] = { *given + 1,
		             call ? (unsigned)json_number(frame_result(call, "refsGiven"), 0) : 0 };

	if (range[1] >= range[0]) {
		g_array_append_vals(frame->refs, range, 1);
		*given = range[1];
	}
	return call;
}

Frame *frame_of_ref(Page *page, unsigned ref)
{
	for (guint i = 0; i < page->frames->len; i++) {
		Frame *frame = page->frames->pdata[i];
		const unsigned *bounds = (const unsigned *)(const void *)frame->refs->data;

		for (size_t range = 0; frame->kit && range < frame->refs->len; range++)
			if (bounds[range * 2] <= ref && ref <= bounds[range * 2 + 1])
				return frame;
	}
	return NULL;
}

char *frame_element(Frame *frame, Task *task, unsigned ref, GError **error)
{
	g_autoptr(CdpCall) call =
		invoke(frame, task, "element", jsonc_object("value", json_object_new_int64(ref), NULL), false,
	               error);

	return object_of(call, "result");
}

static CdpCall *describe(Frame *frame, Task *task, unsigned ref)
{
	g_autofree char *object = frame_element(frame, task, ref, NULL);

	return object ? ask(frame, task, "DOM.describeNode",
	                    jsonc_object("objectId", jsonc_string(object), NULL), NULL)
	              : NULL;
}

/* A frame of another site is a target of its own, under the frame's id. */
static bool enter(Frame *frame, Task *task)
{
	if (install(frame, task, NULL))
		return true;

	g_autoptr(CdpCall) attached =
		cdp_call(frame->page->cdp, NULL, "Target.attachToTarget", attach_params(frame->id), NULL);

	if (!attached)
		return false;
	g_free(frame->channel);
	frame->channel = json_dup(cdp_result(attached, "sessionId"));
	frame->owns_channel = true;
	return install(frame, task, NULL);
}

Frame *frame_inside(Frame *parent, Task *task, unsigned owner, GError **error)
{
	GPtrArray *frames = parent->page->frames;

	for (guint i = 0; i < frames->len; i++) {
		Frame *frame = frames->pdata[i];

		if (frame->parent == parent && frame->owner == owner && frame->kit)
			return frame;
	}

	Task brief = { .deadline = MIN(task->deadline, deadline_in(CHILD_PATIENCE_MS)) };
	g_autoptr(CdpCall) call = describe(parent, task, owner);
	g_autofree char *id = call ? json_dup(json_get(cdp_result(call, "node"), "frameId")) : NULL;
	Frame *frame = id ? add_frame(parent->page, id, parent, owner) : NULL;

	if (frame && enter(frame, &brief))
		return frame;
	if (frame)
		g_ptr_array_remove(frames, frame);
	task_check(task, error);
	return NULL;
}

static bool open_shadow(Frame *frame, Task *task, unsigned host)
{
	g_autoptr(CdpCall) node = describe(frame, task, host);

	JSON_FOR_EACH(root, node ? json_get(cdp_result(node, "node"), "shadowRoots") : SPAN_NONE) {
		if (!json_is(json_get(root, "shadowRootType"), "closed"))
			continue;

		g_autoptr(CdpCall) world = open_world(frame, task, NULL);
		g_autoptr(CdpCall) resolved =
			world ? ask(frame, task, "DOM.resolveNode",
		                    jsonc_object("backendNodeId", jsonc_raw(json_get(root, "backendNodeId")),
		                                 "executionContextId",
		                                 jsonc_raw(cdp_result(world, "executionContextId")),
		                                 "objectGroup", jsonc_string(FRAME_WORLD), NULL),
		                    NULL)
			      : NULL;
		g_autofree char *object = object_of(resolved, "object");
		g_autoptr(CdpCall) shown =
			object ? invoke(frame, task, "showShadow",
		                        jsonc_object("objectId", jsonc_string(object), NULL), true, NULL)
			       : NULL;

		return shown != NULL;
	}
	return false;
}

bool frame_open_shadows(Frame *frame, Task *task, const CdpCall *call)
{
	bool any = false;

	JSON_FOR_EACH(host, frame_result(call, "suspects"))
		any |= open_shadow(frame, task, (unsigned)json_number(host, 0));
	return any;
}
