#include "cdp-agent/tools/handlers.h"

#include "cdp-agent/guard/address.h"
#include "cdp-agent/session/downloads.h"

/* As far as `find` and `cursor` reach. */
#define OUTLINE_MAX_BYTES ((size_t)16 * 1024 * 1024)
#define MAX_FRAME_DEPTH 8

/* The page's lines, with each frame's in its place. */
typedef struct {
	ToolCall *call;
	bool interactive;
	size_t budget;
	Buffer lines;
} Outline;

static CdpCall *read_frame(Outline *outline, Frame *frame, guint64 indent, GError **error)
{
	for (;;) {
		json_object *request =
			jsonc_object("budget", json_object_new_uint64(outline->budget - outline->lines.len),
		                     "interactive", json_object_new_boolean(outline->interactive), "depth",
		                     json_object_new_uint64(indent), NULL);
		g_autoptr(CdpCall) call = frame_call(frame, &outline->call->task, "outline", request, error);

		if (!call || !frame_open_shadows(frame, &outline->call->task, call))
			return g_steal_pointer(&call);
	}
}

static bool add_lines(Outline *outline, Frame *frame, const CdpCall *call, unsigned depth, GError **error);

/* A frame that cannot be read is left empty. One that has moved on to another document is tried once more. */
static bool add_child(Outline *outline, Frame *parent, const char *marker, unsigned depth, GError **error)
{
	char *rest;
	unsigned owner = (unsigned)g_ascii_strtoull(marker, &rest, 10);
	guint64 indent = g_ascii_strtoull(rest, NULL, 10);

	for (int tries = 0; tries < 2 && depth < MAX_FRAME_DEPTH; tries++) {
		Frame *frame = frame_inside(parent, &outline->call->task, owner, NULL);
		g_autoptr(CdpCall) call = frame ? read_frame(outline, frame, indent, NULL) : NULL;
		g_autofree char *url = call ? json_dup(frame_result(call, "url")) : NULL;

		if (url && address_check_landing(outline->call->caller, url, NULL))
			return add_lines(outline, frame, call, depth + 1, error);
		if (!frame || frame->kit)
			break;
	}
	return task_check(&outline->call->task, error);
}

static bool add_lines(Outline *outline, Frame *frame, const CdpCall *call, unsigned depth, GError **error)
{
	g_autofree char *text = json_dup(frame_result(call, "text"));

	for (const char *at = text ? text : ""; *at && outline->lines.len < outline->budget;) {
		const char *marker = strchrnul(at, '\f');

		buffer_add(&outline->lines, span_between(at, marker));
		if (!*marker || outline->lines.len >= outline->budget)
			break;
		if (!add_child(outline, frame, marker + 1, depth, error))
			return false;
		at = strchr(marker, '\n') + 1;
	}
	return true;
}

static bool build(Outline *outline, GError **error)
{
	ToolCall *call = outline->call;

	for (;;) {
		g_autoptr(GError) failure = NULL;
		Frame *top = frame_of_page(call->page, &call->task, error);
		g_autoptr(CdpCall) read = top ? read_frame(outline, top, 0, &failure) : NULL;

		if (read) {
			g_autofree char *url = json_dup(frame_result(read, "url")),
					*title = json_dup(frame_result(read, "title"));

			g_string_printf(call->text, "URL: %s\nTitle: %s\n", url, title);
			return add_lines(outline, top, read, 0, error);
		}
		/* The page has moved on to another document. */
		if (top && !top->kit)
			continue;
		if (failure)
			g_propagate_error(error, g_steal_pointer(&failure));
		return false;
	}
}

static bool has_text(Span line, const char *folded)
{
	g_autofree char *text = g_utf8_casefold(line.data, (gssize)line.len);

	return strstr(text, folded) != NULL;
}

static bool take_snapshot(ToolCall *call, bool interactive, GError **error)
{
	const char *find = arg_text(call, "find");
	g_autofree char *folded = find ? g_utf8_casefold(find, -1) : NULL;
	size_t cursor = (size_t)MIN(arg_number(call, "cursor", 0), (double)OUTLINE_MAX_BYTES), shown = 0;
	Outline outline = { call, interactive, find ? OUTLINE_MAX_BYTES : cursor + TEXT_MAX_BYTES, { 0 } };
	bool built = build(&outline, error);
	const char *start = buffer_span(&outline.lines).data;

	for (const char *at = start, *end; built && (end = strchr(at, '\n')); at = end + 1) {
		Span line = span_between(at, end);

		if ((size_t)(end - start) < cursor || (find && !has_text(line, folded)))
			continue;
		if (call->text->len + line.len > TEXT_MAX_BYTES) {
			g_string_append_printf(call->text, "(There is more: call again with cursor=%td%s.)",
			                       at - start, find ? "" : ", or search with find");
			break;
		}
		g_string_append_len(call->text, line.data, (gssize)line.len);
		if (find)
			g_string_append_printf(call->text, " [at %td]", at - start);
		g_string_append_c(call->text, '\n');
		shown++;
	}
	if (!shown)
		g_string_append(call->text, find     ? "(No line has that text.)"
		                            : cursor ? "(The page ends before that cursor.)"
		                                     : "(There is nothing to show.)");
	else if (find && g_str_has_suffix(call->text->str, "\n"))
		g_string_append(call->text, "(To read on from a line, give its `at` as the cursor.)");
	buffer_clear(&outline.lines);
	return built;
}

bool tool_snapshot(ToolCall *call, GError **error)
{
	return take_snapshot(call, false, error);
}

bool tool_snapshot_refs(ToolCall *call, GError **error)
{
	return take_snapshot(call, true, error);
}

/* Keeps the newest lines. */
static bool finish_list(ToolCall *call, const char *if_empty)
{
	GString *text = call->text;

	if (text->len > TEXT_MAX_BYTES)
		g_string_erase(text, 0, strchr(text->str + text->len - TEXT_MAX_BYTES, '\n') + 1 - text->str);
	if (text->len)
		g_string_truncate(text, text->len - 1);
	else
		g_string_assign(text, if_empty);
	return true;
}

static bool list(ToolCall *call, void (*add)(const Session *session, GString *text), const char *if_empty)
{
	if (call->session) {
		LOCKED(&call->session->lock);

		add(call->session, call->text);
	}
	return finish_list(call, if_empty);
}

static void add_downloads(const Session *session, GString *text)
{
	for (guint i = 0; i < session->downloads->len; i++) {
		Download *download = session->downloads->pdata[i];

		download_describe(download, text);
		g_string_append_printf(text, ", from %s\n", download->source);
		download->told = (int)download->state;
	}
}

static void add_messages(const Session *session, GString *text)
{
	for (const GList *link = session->current ? session->current->console.head : NULL; link;
	     link = link->next)
		g_string_append_printf(text, "%s\n", (const char *)link->data);
}

static void add_requests(const Session *session, GString *text)
{
	for (const GList *link = session->current ? session->current->requests.head : NULL; link;
	     link = link->next) {
		const Request *request = link->data;

		g_string_append_printf(text, "%s %s\n", request->line,
		                       request->outcome ? request->outcome : "pending");
	}
}

bool tool_downloads(ToolCall *call, GError **error)
{
	return list(call, add_downloads, "No downloads.");
}

bool tool_console(ToolCall *call, GError **error)
{
	return list(call, add_messages, "No messages.");
}

bool tool_network(ToolCall *call, GError **error)
{
	return list(call, add_requests, "No requests.");
}
