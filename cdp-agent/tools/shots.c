#include "cdp-agent/tools/handlers.h"

#include "cdp-agent/guard/holder.h"
#include "common/file.h"

#include <fcntl.h>
#include <glib/gstdio.h>

#define FOLDER "browser-shots"
#define PREFIX "shot-"
#define LIVE_PICTURE "browser-live.png"
#define LIVE_FACTS "browser-live.json"

#define KEPT_S ((gint64)30 * 60)
#define KEPT_FILES 200

#define MAX_WIDTH 2560
#define MAX_HEIGHT 10000
#define MAX_BYTES ((size_t)16 * 1024 * 1024)
#define INLINE_MAX_BYTES ((size_t)5 * 1024 * 1024)

/* Where a PNG's header has its width and its height. */
#define PNG_SIZE_AT 16

typedef struct {
	char *base64;
	guchar *png;
	size_t len;
	bool is_cut;
} Picture;

static void picture_clear(Picture *picture)
{
	g_clear_pointer(&picture->base64, g_free);
	g_clear_pointer(&picture->png, g_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Picture, picture_clear)

/* `clip` is NULL for the viewport. */
static bool capture(ToolCall *call, json_object *clip, Picture *picture, GError **error)
{
	g_autoptr(CdpCall) reply = page_call(
		call->page, &call->task, "Page.captureScreenshot",
		jsonc_object("optimizeForSpeed", json_object_new_boolean(true), "captureBeyondViewport",
	                     json_object_new_boolean(clip != NULL), "clip", clip, NULL),
		error);

	picture_clear(picture);
	if (!reply)
		return false;
	picture->base64 = json_dup(cdp_result(reply, "data"));
	picture->png = g_base64_decode(picture->base64 ? picture->base64 : "", &picture->len);
	return picture->len > PNG_SIZE_AT + sizeof(guint32[2]) ||
	       task_fail(error, "The browser gave no picture. Try again.");
}

static bool capture_page(ToolCall *call, Picture *picture, GError **error)
{
	g_autoptr(CdpCall) metrics = page_call(call->page, &call->task, "Page.getLayoutMetrics", NULL, error);

	if (!metrics)
		return false;

	double width = json_number(json_get(cdp_result(metrics, "cssContentSize"), "width"), 1);
	double height = json_number(json_get(cdp_result(metrics, "cssContentSize"), "height"), 1);

	for (int limit = MAX_HEIGHT;; limit = (int)MIN(limit, height) / 2) {
		picture->is_cut = height > limit || width > MAX_WIDTH;
		if (!capture(call,
		             jsonc_object("x", json_object_new_int(0), "y", json_object_new_int(0), "width",
		                          json_object_new_double(MIN(width, MAX_WIDTH)), "height",
		                          json_object_new_double(MIN(height, limit)), "scale",
		                          json_object_new_int(1), NULL),
		             picture, error))
			return false;
		if (picture->len <= MAX_BYTES)
			return true;
	}
}

/* A link of that name is replaced, not followed. */
static bool save(const char *path, const void *bytes, size_t len, GError **error)
{
	if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
		g_unlink(path);
	return g_file_set_contents_full(path, bytes, (gssize)len,
	                                G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
	                                0600, error);
}

static bool save_picture(ToolCall *call, const char *path, const Picture *picture, GError **error)
{
	guint32 size[2];

	memcpy(size, picture->png + PNG_SIZE_AT, sizeof size);
	g_string_printf(
		call->text, "Saved %s (%ux%u)%s", path, GUINT32_FROM_BE(size[0]), GUINT32_FROM_BE(size[1]),
		picture->is_cut
			? "\nThe page is larger than a picture may be. Scroll, and take one of the viewport."
			: "");
	return save(path, picture->png, picture->len, error);
}

static char *path_at_root(const Workspace *workspace, const char *name, GError **error)
{
	g_autofree char *root = workspace_resolve(workspace, ".", error);

	return root ? g_build_filename(root, name, NULL) : NULL;
}

static char *choose_path(ToolCall *call, GError **error)
{
	const char *name = arg_text(call, "filename");

	if (name)
		return g_regex_match_simple("^[^./\\\\[:cntrl:]][^/\\\\[:cntrl:]]*\\.png\\z", name,
		                            G_REGEX_CASELESS, 0) ||
		                       task_fail(error, "`filename` must be a bare name that ends in .png, "
		                                        "with no folder.")
		               ? path_at_root(call->caller->workspace, name, error)
		               : NULL;

	g_autofree char *folder = workspace_folder(call->caller->workspace, FOLDER, error);
	g_autoptr(GDateTime) now = g_date_time_new_now_utc();
	g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S-%f");

	return folder ? g_strdup_printf("%s/" PREFIX "%s.png", folder, time) : NULL;
}

bool tool_screenshot(ToolCall *call, GError **error)
{
	g_autofree char *path = choose_path(call, error);
	g_auto(Picture) picture = { 0 };

	if (!path ||
	    !(arg_flag(call, "full_page") ? capture_page(call, &picture, error)
	                                  : capture(call, NULL, &picture, error)) ||
	    !save_picture(call, path, &picture, error))
		return false;
	shots_sweep(call->caller->workspace);
	if (arg_flag(call, "inline") && strlen(picture.base64) <= INLINE_MAX_BYTES)
		call->image = g_steal_pointer(&picture.base64);
	else if (arg_flag(call, "inline"))
		g_string_append(call->text, "\nIt is too large to be returned inline.");
	return true;
}

static json_object *masked(const ToolCall *call, Span string)
{
	g_autofree char *line = page_quote(string, TEXT_MAX_BYTES);
	g_autoptr(GString) text = g_string_new(line);

	tool_mask(call, text);
	return jsonc_string(text->str);
}

static json_object *live_facts(ToolCall *call)
{
	g_autoptr(CdpCall) target = page_call(call->page, &call->task, "Target.getTargetInfo", NULL, NULL);
	g_autoptr(GDateTime) now = g_date_time_new_now_utc();
	g_autofree char *time = g_date_time_format_iso8601(now);
	Span info = target ? cdp_result(target, "targetInfo") : SPAN_NONE;

	return jsonc_object(
		"url", masked(call, json_get(info, "url")), "title", masked(call, json_get(info, "title")),
		"time", jsonc_string(time), "holder",
		jsonc_string(holder_names[holder_of(call->caller->conversation->registry, call->session)]),
		NULL);
}

bool tool_live_shot(ToolCall *call, GError **error)
{
	g_autofree char *picture_path = path_at_root(call->caller->workspace, LIVE_PICTURE, error);
	g_autofree char *facts_path = g_build_filename(call->caller->workspace->root, LIVE_FACTS, NULL);
	g_auto(Picture) picture = { 0 };

	if (!picture_path || !capture(call, NULL, &picture, error) ||
	    !save_picture(call, picture_path, &picture, error))
		return false;

	g_autoptr(json_object) facts = live_facts(call);
	Span json = jsonc_span(facts);

	return save(facts_path, json.data, json.len, error);
}

void shots_remove_live(const Workspace *workspace)
{
	static const char *const names[] = { LIVE_PICTURE, LIVE_FACTS };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *path = g_build_filename(workspace->root, names[i], NULL);

		g_unlink(path);
	}
}

static bool is_unnamed(const char *name)
{
	return g_str_has_prefix(name, PREFIX) && g_str_has_suffix(name, ".png") && !strchr(name, '/');
}

bool shots_read(const Workspace *workspace, const char *name, Buffer *png)
{
	g_autofree char *folder = is_unnamed(name) ? workspace_resolve(workspace, FOLDER, NULL) : NULL;
	g_autofree char *path = folder ? g_build_filename(folder, name, NULL) : NULL;
	g_auto(Fd) fd = path ? open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC) : -1;
	struct stat status;

	return fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1 &&
	       file_read_fd(fd, name, MAX_BYTES, png, NULL);
}

typedef struct {
	gint64 changed_us;
	char path[];
} Shot;

static int newest_first(const void *a, const void *b)
{
	const Shot *first = *(const Shot *const *)a, *second = *(const Shot *const *)b;

	return first->changed_us != second->changed_us ? (first->changed_us < second->changed_us ? 1 : -1)
	                                               : strcmp(second->path, first->path);
}

void shots_sweep(const Workspace *workspace)
{
	g_autofree char *folder = workspace_resolve(workspace, FOLDER, NULL);
	g_autoptr(GDir) dir = folder ? g_dir_open(folder, 0, NULL) : NULL;
	g_autoptr(GPtrArray) shots = g_ptr_array_new_with_free_func(g_free);

	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		GStatBuf status;

		if (!is_unnamed(name) || g_lstat(path, &status) != 0)
			continue;

		Shot *shot = g_malloc(sizeof *shot + strlen(path) + 1);

		shot->changed_us = status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000;
		g_stpcpy(shot->path, path);
		g_ptr_array_add(shots, shot);
	}
	g_ptr_array_sort(shots, newest_first);
	for (guint i = 0; i < shots->len; i++) {
		const Shot *shot = shots->pdata[i];

		if (i >= KEPT_FILES || g_get_real_time() - shot->changed_us > KEPT_S * G_USEC_PER_SEC)
			g_unlink(shot->path);
	}
}
