#include "cdp-agent/session/downloads.h"

#include "cdp-agent/cdp/targets.h"
#include "cdp-agent/session/page.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <stdio.h>
#include <unistd.h>

#define FOLDER "browser-downloads"
#define MAX_COPIES 10000
#define NAME_MAX_BYTES 200

void download_free(Download *download)
{
	g_free(download->guid);
	g_free(download->name);
	g_free(download->source);
	g_free(download->context);
	g_free(download->path);
	g_free(download);
}

static Approval approval_of(const Session *session)
{
	return session->warden->approvals[DEED_DOWNLOAD];
}

/* With a NULL name, the folder. */
static char *staged_path(const Session *session, const char *name)
{
	g_autofree char *folder = g_strconcat("downloads-", session->handle, NULL);

	return g_build_filename(session->workspace->work_folder, folder, name, NULL);
}

/* `folder` is NULL for the browser's own ways. It makes the folder at the first download. */
static void set_behavior(Session *session, const char *context, const char *folder, bool denied)
{
	cdp_post(session->cdp, NULL, "Browser.setDownloadBehavior",
	         jsonc_object("behavior",
	                      jsonc_string(!folder  ? "default"
	                                   : denied ? "deny"
	                                            : "allowAndName"),
	                      "browserContextId", context_param(context), "downloadPath",
	                      jsonc_string(folder), "eventsEnabled", json_object_new_boolean(true), NULL));
}

/* The user's own context keeps its settings. */
void downloads_enable(Session *session, const char *context)
{
	g_autofree char *path = g_build_filename(session->workspace->root, FOLDER, NULL),
			*staged = staged_path(session, NULL);
	g_autofree char *real = workspace_resolve(session->workspace, FOLDER, NULL);
	bool escapes = !real && g_file_test(path, G_FILE_TEST_IS_SYMLINK);
	const char *folder = approval_of(session) == APPROVAL_ASK ? staged : real ? real : path;

	set_behavior(session, context, *context ? folder : NULL,
	             escapes || approval_of(session) == APPROVAL_DENY);
}

void downloads_end(Session *session)
{
	g_autofree char *folder = staged_path(session, NULL);
	g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);

	for (guint i = 0; approval_of(session) == APPROVAL_ASK && i < session->contexts->len; i++)
		set_behavior(session, session->contexts->pdata[i], NULL, false);
	for (const char *name; files && (name = g_dir_read_name(files));) {
		g_autofree char *path = staged_path(session, name);

		unlink(path);
	}
	rmdir(folder);
}

static char *safe_name(Span suggested)
{
	g_autofree char *name = page_quote(suggested, NAME_MAX_BYTES);
	const char *start = g_strdelimit(name, "/\\", '_') + strspn(name, ". ");

	return g_strdup(*start ? start : "download");
}

static void begin(Session *session, Span params)
{
	g_autofree char *frame = json_dup(json_get(params, "frameId"));
	char *guid = json_dup(json_get(params, "guid"));
	const Page *page = session_page_of_frame(session, frame);

	if (!page || !guid || !g_uuid_string_is_valid(guid)) {
		g_free(guid);
		return;
	}

	Download download = { .guid = guid,
		              .name = safe_name(json_get(params, "suggestedFilename")),
		              .source = page_quote_address(json_get(params, "url")),
		              .context = g_strdup(page->context),
		              .is_undecided = approval_of(session) != APPROVAL_ALLOW,
		              .told = -1 };

	g_ptr_array_add(session->downloads, g_memdup2(&download, sizeof download));
}

/* Gives the file its own name, and overwrites nothing. */
static char *name_file(const Session *session, const Download *download)
{
	g_autofree char *folder = workspace_resolve(session->workspace, FOLDER, NULL);
	g_autofree char *from = folder ? g_build_filename(folder, download->guid, NULL) : NULL;
	const char *name = download->name,
		   *ending = strrchr(name, '.') ? strrchr(name, '.') : name + strlen(name);

	for (int copy = 0; from && copy < MAX_COPIES; copy++) {
		g_autofree char *path = copy ? g_strdup_printf("%s/%.*s-%d%s", folder, (int)(ending - name),
		                                               name, copy, ending)
		                             : g_build_filename(folder, name, NULL);

		if (renameat2(AT_FDCWD, from, AT_FDCWD, path, RENAME_NOREPLACE) == 0)
			return g_steal_pointer(&path);
		if (errno != EEXIST)
			break;
	}
	return NULL;
}

typedef struct {
	Session *session;
	Download *download;
} Delivery;

/* On a thread of its own, since the two folders may be on different file systems. */
static void *deliver(void *data)
{
	g_autofree Delivery *delivery = data;
	g_autoptr(Session) session = delivery->session;
	Download *download = delivery->download;
	g_autofree char *staged = staged_path(session, download->guid),
			*folder = workspace_folder(session->workspace, FOLDER, NULL);
	g_autofree char *path = folder ? g_build_filename(folder, download->guid, NULL) : NULL;
	g_autoptr(GFile) from = g_vfs_get_file_for_path(g_vfs_get_local(), staged),
			 to = path ? g_vfs_get_file_for_path(g_vfs_get_local(), path) : NULL;
	bool moved = to && g_file_move(from, to, G_FILE_COPY_NOFOLLOW_SYMLINKS, NULL, NULL, NULL, NULL);
	LOCKED(&session->lock);

	download->path = moved ? name_file(session, download) : NULL;
	download->state = download->path ? DOWNLOAD_COMPLETED : DOWNLOAD_FAILED;
	g_cond_broadcast(&session->changed);
	return NULL;
}

/* The user's answer and the file's end come in either order. */
static void unstage(Session *session, Download *download)
{
	g_autofree char *path = staged_path(session, download->guid);

	if (download->is_staged && download->state == DOWNLOAD_DENIED)
		unlink(path);
	else if (download->is_staged && download->is_approved)
		g_thread_unref(g_thread_new(
			"delivery", deliver,
			g_memdup2(&(Delivery){ session_ref(session), download }, sizeof(Delivery))));
}

Download *downloads_take_undecided(Session *session)
{
	Download *last =
		session->downloads->len ? session->downloads->pdata[session->downloads->len - 1] : NULL;

	if (!last || !last->is_undecided)
		return NULL;
	last->is_undecided = false;
	return last;
}

void downloads_decide(Session *session, Download *download, bool yes)
{
	download->is_approved = yes;
	if (!yes)
		download->told = (int)(download->state = DOWNLOAD_DENIED);
	if (!yes && session->cdp)
		cdp_post(session->cdp, NULL, "Browser.cancelDownload",
		         jsonc_object("guid", jsonc_string(download->guid), "browserContextId",
		                      jsonc_string(download->context), NULL));
	unstage(session, download);
}

static void advance(Session *session, Download *download, Span params)
{
	download->bytes = (gint64)json_number(json_get(params, "receivedBytes"), 0);
	if (json_is(json_get(params, "state"), "canceled") && download->state == DOWNLOAD_RUNNING)
		download->state = DOWNLOAD_FAILED;
	if (!json_is(json_get(params, "state"), "completed") || download->is_staged || download->path)
		return;
	if (approval_of(session) != APPROVAL_ALLOW) {
		download->is_staged = true;
		unstage(session, download);
		return;
	}
	download->state = DOWNLOAD_COMPLETED;
	download->path = name_file(session, download);
	if (!download->path)
		download->path = json_dup(json_get(params, "filePath"));
}

void downloads_see(Session *session, const CdpEvent *event)
{
	if (json_is(event->method, "Browser.downloadWillBegin"))
		begin(session, event->params);
	if (!json_is(event->method, "Browser.downloadProgress"))
		return;
	for (guint i = 0; i < session->downloads->len; i++) {
		Download *download = session->downloads->pdata[i];

		if (json_is(json_get(event->params, "guid"), download->guid))
			advance(session, download, event->params);
	}
}

const char *download_state_name(const Download *download)
{
	static const char *const states[] = { "in progress", "completed", "failed", "denied" };

	return states[download->state];
}

void download_describe(const Download *download, GString *out)
{
	g_string_append_printf(out, "%s, %s, %" G_GINT64_FORMAT " bytes", download->name,
	                       download_state_name(download), download->bytes);
	if (download->path)
		g_string_append_printf(out, ", at %s", download->path);
}

void downloads_add_notices(Session *session)
{
	for (guint i = 0; i < session->downloads->len; i++) {
		Download *download = session->downloads->pdata[i];

		if (download->told == (int)download->state)
			continue;

		g_autoptr(GString) text = g_string_new(NULL);

		download_describe(download, text);
		session_notice(session, "Download: %s", text->str);
		download->told = (int)download->state;
	}
}

bool downloads_are_running(const Session *session, guint from)
{
	for (guint i = from; i < session->downloads->len; i++)
		if (((const Download *)session->downloads->pdata[i])->state == DOWNLOAD_RUNNING)
			return true;
	return false;
}
