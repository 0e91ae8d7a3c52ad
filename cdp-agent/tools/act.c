#include "cdp-agent/tools/handlers.h"

#include "cdp-agent/cdp/script.h"
#include "cdp-agent/guard/address.h"
#include "cdp-agent/guard/approvals.h"
#include "cdp-agent/guard/fields.h"
#include "cdp-agent/session/input.h"

#define CHOOSER_MS 2000
#define EVALUATION_GROUP "evaluation"

/* Waits for whatever an action in this frame has begun. The frame may have gone by then. */
static bool settle(ToolCall *call, Frame *frame, PageMark *mark, GError **error)
{
	g_autoptr(CdpCall) aftermath = frame_call(frame, &call->task, "aftermath", NULL, NULL);

	mark->expects_download = aftermath && span_is(frame_result(aftermath, "downloading"), "true");
	return page_settle(call->page, &call->task, mark, error);
}

static CdpCall *aim_at_point(ToolCall *call, json_object *request, Frame **frame, Point *point,
                             GError **error)
{
	g_autoptr(json_object) owned = request;

	*frame = frame_of_page(call->page, &call->task, error);
	*point = (Point){ arg_number(call, "x", -1), arg_number(call, "y", -1) };
	json_object_object_add(owned, "x", json_object_new_double(point->x));
	json_object_object_add(owned, "y", json_object_new_double(point->y));

	g_autoptr(CdpCall) viewport =
		*frame ? frame_call(*frame, &call->task, "viewport", g_steal_pointer(&owned), error) : NULL;

	if (!viewport)
		return NULL;

	double width = json_number(frame_result(viewport, "width"), 0),
	       height = json_number(frame_result(viewport, "height"), 0);

	if (point->x >= 0 && point->x < width && point->y >= 0 && point->y < height)
		return g_steal_pointer(&viewport);
	task_fail(error, "`x` and `y` must be inside the viewport, which is %.0f by %.0f. Scroll first.",
	          width, height);
	return NULL;
}

/* Before a click on it. */
static bool check_link(ToolCall *call, Span link, GError **error)
{
	g_autofree char *url = json_dup(json_get(link, "url"));
	Span file = json_get(link, "file");

	if (!url || !address_check_host(caller_sentry(call->caller), url, error))
		return !url;
	if (!file.data || call->session->warden->approvals[DEED_DOWNLOAD] == APPROVAL_ALLOW)
		return true;

	g_autoptr(json_object) names = jsonc_array_of(jsonc_raw(file));

	if (!approvals_ask(call->session, &call->task,
	                   (Plea){ DEED_DOWNLOAD, url, fields_of_list(jsonc_span(names)) }, error))
		return false;

	LOCKED(&call->session->lock);

	approvals_give_pass(call->session, DEED_DOWNLOAD, url);
	return true;
}

static bool find_point(ToolCall *call, bool for_click, Frame **frame, Point *point, GError **error)
{
	Locator locator = arg_locator(call);
	json_object *request = jsonc_object("enabled", json_object_new_boolean(for_click), NULL);
	Element element = { 0 };
	g_autoptr(CdpCall) aimed =
		locator.selector || locator.ref
			? element_call(call->page, &call->task, locator, "point", request, &element, error)
			: aim_at_point(call, request, frame, point, error);

	if (aimed && element.frame) {
		*frame = element.frame;
		*point = (Point){ json_number(frame_result(aimed, "x"), 0),
			          json_number(frame_result(aimed, "y"), 0) };
	}
	return aimed && check_link(call, frame_result(aimed, "link"), error);
}

static bool click(ToolCall *call, GError **error)
{
	Frame *frame = NULL;
	Point point = { 0 };

	if (!find_point(call, true, &frame, &point, error))
		return false;
	tool_catch_up(call);

	PageMark mark = page_mark(call->page);

	return input_click(call->page, &call->task, point, error) && settle(call, frame, &mark, error);
}

static gint64 take_chooser(Page *page)
{
	LOCKED(&page->session->lock);
	gint64 node = page->chooser;

	page->chooser = 0;
	return node;
}

bool tool_click(ToolCall *call, GError **error)
{
	bool clicked = click(call, error);

	g_string_assign(call->text,
	                take_chooser(call->page)
	                        ? "Clicked.\nFile chooser: use browser_upload on that element instead."
	                        : "Clicked.");
	return clicked;
}

bool tool_mouse_move(ToolCall *call, GError **error)
{
	Frame *frame = NULL;
	Point point = { 0 };

	g_string_assign(call->text, "Moved the mouse.");
	return find_point(call, false, &frame, &point, error) &&
	       input_move(call->page, &call->task, point, error);
}

/* Calls a method of the kit on the call's element, and then does `then`, which may be NULL. */
static bool act_on_element(ToolCall *call, const char *method, json_object *argument,
                           bool (*then)(ToolCall *, const CdpCall *, GError **), GError **error)
{
	PageMark mark = page_mark(call->page);
	Element element;
	g_autoptr(CdpCall) done =
		element_call(call->page, &call->task, arg_locator(call), method, argument, &element, error);

	return done && (!then || then(call, done, error)) && settle(call, element.frame, &mark, error);
}

static bool type_over(ToolCall *call, const CdpCall *focused, GError **error)
{
	tool_catch_up(call);
	return frame_result(focused, "filled").data ||
	       input_insert(call->page, &call->task, arg_json(call, "text"), error);
}

bool tool_fill(ToolCall *call, GError **error)
{
	g_string_assign(call->text, "Filled.");
	return act_on_element(call, "focus", jsonc_object("text", jsonc_raw(arg_json(call, "text")), NULL),
	                      type_over, error);
}

bool tool_select(ToolCall *call, GError **error)
{
	g_string_assign(call->text, "Selected.");
	return act_on_element(call, "select",
	                      jsonc_object("values", jsonc_raw(arg_json(call, "values")), NULL), NULL, error);
}

static json_object *resolve_files(ToolCall *call, GError **error)
{
	g_autoptr(json_object) files = json_object_new_array();

	JSON_FOR_EACH(item, arg_json(call, "paths")) {
		g_autofree char *path = json_dup(item),
				*real = workspace_resolve(call->caller->workspace, path, error);

		/* A folder could have the work folder in it. */
		if (!real || !(g_file_test(real, G_FILE_TEST_IS_REGULAR) ||
		               task_fail(error, "%s is no plain file.", path)))
			return NULL;
		json_object_array_add(files, jsonc_string(real));
	}
	return g_steal_pointer(&files);
}

static bool has_chooser(Page *page, void *deadline)
{
	return page->chooser || deadline_passed(*(const Deadline *)deadline);
}

/* The parameter that names the field: the element's own, or the one whose chooser a click on it opens. */
static bool name_field(ToolCall *call, const Element *element, unsigned input, json_object *params,
                       GError **error)
{
	if (input) {
		g_autofree char *object = frame_element(element->frame, &call->task, input, error);

		return object && json_object_object_add(params, "objectId", jsonc_string(object)) == 0;
	}
	take_chooser(call->page);
	if (!click(call, error) ||
	    !page_wait(call->page, &call->task, has_chooser, &(Deadline){ deadline_in(CHOOSER_MS) }, error))
		return false;

	gint64 node = take_chooser(call->page);

	json_object_object_add(params, "backendNodeId", json_object_new_int64(node));
	return node ||
	       task_fail(error, "That element is no file field, and clicking it opened no file chooser.");
}

bool tool_upload(ToolCall *call, GError **error)
{
	json_object *files = resolve_files(call, error);

	if (!files)
		return false;

	g_autoptr(json_object) params = jsonc_object("files", files, NULL);
	PageMark mark = page_mark(call->page);
	Element element;
	g_autoptr(CdpCall) field = element_call(
		call->page, &call->task, arg_locator(call), "fileInput",
		jsonc_object("count", json_object_new_uint64(json_object_array_length(files)), NULL),
		&element, error);
	unsigned input = field ? (unsigned)json_number(frame_result(field, "input"), 0) : 0;
	g_autofree char *channel =
		field ? g_strdup(input ? element.frame->channel : call->page->channel) : NULL;
	g_autofree char *url = field ? json_dup(frame_result(field, "url")) : NULL;

	if (!field ||
	    !approvals_ask(call->session, &call->task,
	                   (Plea){ DEED_UPLOAD, url, fields_of_list(arg_json(call, "paths")) }, error) ||
	    !name_field(call, &element, input, params, error))
		return false;

	g_autoptr(CdpCall) set = page_await(
		call->page, &call->task,
		cdp_send(call->page->cdp, channel, "DOM.setFileInputFiles", json_object_get(params)), error);

	g_string_assign(call->text, "Gave the page the files.");
	return set && page_settle(call->page, &call->task, &mark, error);
}

static bool use_keyboard(ToolCall *call, bool (*use)(Page *, Task *, const char *, GError **),
                         const char *argument, GError **error)
{
	Frame *top = frame_of_page(call->page, &call->task, error);
	PageMark mark = page_mark(call->page);

	return top && use(call->page, &call->task, arg_text(call, argument), error) &&
	       settle(call, top, &mark, error);
}

bool tool_type_text(ToolCall *call, GError **error)
{
	g_string_assign(call->text, "Typed.");
	return use_keyboard(call, input_type, "text", error);
}

bool tool_key_press(ToolCall *call, GError **error)
{
	g_string_assign(call->text, "Pressed.");
	return use_keyboard(call, input_press, "key", error);
}

bool tool_scroll(ToolCall *call, GError **error)
{
	Locator locator = arg_locator(call);
	bool has_element = locator.selector || locator.ref;

	if (!has_element && !arg_json(call, "dx").data && !arg_json(call, "dy").data)
		return task_fail(error, "browser_scroll needs `dx`, `dy`, `selector` or `ref`.");

	Frame *top = frame_of_page(call->page, &call->task, error);

	if (!top)
		return false;

	json_object *amount = jsonc_object("dx", json_object_new_double(arg_number(call, "dx", 0)), "dy",
	                                   json_object_new_double(arg_number(call, "dy", 0)), NULL);
	g_autoptr(CdpCall) done = has_element ? element_call(call->page, &call->task, locator, "scroll",
	                                                     amount, &(Element){ 0 }, error)
	                                      : frame_call(top, &call->task, "scroll", amount, error);

	if (done)
		g_string_printf(call->text, "Scrolled to %.0f, %.0f.",
		                json_number(frame_result(done, "x"), 0),
		                json_number(frame_result(done, "y"), 0));
	return done != NULL;
}

static bool take_dialog(Page *page)
{
	LOCKED(&page->session->lock);
	g_autofree char *dialog = g_steal_pointer(&page->dialog);

	return dialog != NULL;
}

bool tool_dialog(ToolCall *call, GError **error)
{
	PageMark mark = page_mark(call->page);

	if (!take_dialog(call->page))
		return task_fail(error, "No dialog is open on the current page.");
	g_string_assign(call->text, arg_flag(call, "accept") ? "Accepted." : "Dismissed.");

	/* The second command is answered once the script that opened the dialog has run on. */
	return page_do(call->page, &call->task, "Page.handleJavaScriptDialog",
	               jsonc_object("accept", jsonc_raw(arg_json(call, "accept")), "promptText",
	                            jsonc_raw(arg_json(call, "text")), NULL),
	               error) &&
	       page_do(call->page, &call->task, "Page.getFrameTree", NULL, error) &&
	       page_settle(call->page, &call->task, &mark, error);
}

static bool check_thrown(const CdpCall *reply, GError **error)
{
	Span details = cdp_result(reply, "exceptionDetails"), thrown = json_get(details, "exception");
	Span words = json_get(thrown, "description").data ? json_get(thrown, "description")
	                                                  : json_get(thrown, "value");
	g_autofree char *text =
		details.data ? page_quote(words.data ? words : json_get(details, "text"), 1000) : NULL;

	return !text ||
	       task_fail(error, "The script threw: %s%s", text,
	                 strstr(text, "Illegal return") ? ". Give an expression, or a function: () => { ... }"
	                                                : "");
}

static void show_value(GString *text, Span object)
{
	static const char *const members[] = { "value", "unserializableValue", "description", "type" };
	g_auto(Buffer) scratch = { 0 };
	Span value = SPAN_NONE;

	for (size_t i = 0; !value.data && i < G_N_ELEMENTS(members); i++)
		value = json_get(object, members[i]);
	if (json_type_of(value) == JSON_STRING)
		value = json_text(value, &scratch);

	g_autofree char *valid =
		g_utf8_make_valid(value.len ? value.data : "", (gssize)MIN(value.len, TEXT_MAX_BYTES));

	g_string_printf(text, "%s%s", valid,
	                value.len > TEXT_MAX_BYTES ? "…\n(Cut off here. Return less.)" : "");
}

bool tool_evaluate(ToolCall *call, GError **error)
{
	Page *page = call->page;
	PageMark mark = page_mark(page);
	g_autoptr(CdpCall) reply = page_call(
		page, &call->task, "Runtime.evaluate",
		jsonc_object("expression", jsonc_raw(arg_json(call, "expression")), "replMode",
	                     json_object_new_boolean(true), "userGesture", json_object_new_boolean(true),
	                     "objectGroup", jsonc_string(EVALUATION_GROUP), NULL),
		error);

	if (!reply || !check_thrown(reply, error))
		return false;

	/* An object is turned into text in the page, where it can be cut short. */
	Span object = json_get(cdp_result(reply, "result"), "objectId");
	g_autoptr(CdpCall) shown =
		object.data
			? page_call(page, &call->task, "Runtime.callFunctionOn",
	                            jsonc_object("objectId", jsonc_raw(object), "functionDeclaration",
	                                         jsonc_string(script_text("present.js")), "arguments",
	                                         jsonc_array_of(jsonc_object(
							 "value", json_object_new_int(TEXT_MAX_BYTES), NULL)),
	                                         "awaitPromise", json_object_new_boolean(true), NULL),
	                            error)
			: NULL;

	if (object.data)
		cdp_post(page->cdp, page->channel, "Runtime.releaseObjectGroup",
		         jsonc_object("objectGroup", jsonc_string(EVALUATION_GROUP), NULL));
	if (object.data && !(shown && check_thrown(shown, error)))
		return false;
	show_value(call->text, cdp_result(shown ? shown : reply, "result"));
	return page_settle(page, &call->task, &mark, error);
}
