#include "cdp-agent/session/downloads.h"

#include "cdp-agent/cdp/targets.h"
#include "cdp-agent/session/page.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#define FOLDER "browser-downloads"
#define MAX_COPIES 10000
#define NAME_MAX_BYTES 200

void download_free(Download *download)
{
	g_free(download->guid);
	g_free(download->name);
	g_free(download->source);
	g_free(download->path);
	g_free(download);
}

/* The browser makes the folder at the first download. The user's own context keeps its settings. */
void downloads_enable(Session *session, const char *context)
{
	g_autofree char *path = g_build_filename(session->workspace->root, FOLDER, NULL);
	g_autofree char *real = workspace_resolve(session->workspace, FOLDER, NULL);
	bool escapes = !real && g_file_test(path, G_FILE_TEST_IS_SYMLINK);

	cdp_post(session->cdp, NULL, "Browser.setDownloadBehavior",
	         jsonc_object("behavior",
	                      jsonc_string(!*context ? "default"
	                                   : escapes ? "deny"
	                                             : "allowAndName"),
	                      "browserContextId", context_param(context), "downloadPath",
	                      *context ? jsonc_string(real ? real : path) : NULL, "eventsEnabled",
	                      json_object_new_boolean(true), NULL));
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
	bool ours = false;

	for (guint i = 0; frame && i < session->pages->len; i++)
		ours |= g_hash_table_contains(((const Page *)session->pages->pdata[i])->frame_ids, frame);
	if (!ours || !guid || !g_uuid_string_is_valid(guid)) {
		g_free(guid);
		return;
	}

	Download download = { .guid = guid,
		              .name = safe_name(json_get(params, "suggestedFilename")),
		              .source = page_quote_address(json_get(params, "url")),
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

static void advance(const Session *session, Download *download, Span params)
{
	download->bytes = (gint64)json_number(json_get(params, "receivedBytes"), 0);
	if (json_is(json_get(params, "state"), "canceled"))
		download->state = DOWNLOAD_FAILED;
	if (!json_is(json_get(params, "state"), "completed"))
		return;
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

		if (download->state == DOWNLOAD_RUNNING &&
		    json_is(json_get(event->params, "guid"), download->guid))
			advance(session, download, event->params);
	}
}

const char *download_state_name(const Download *download)
{
	static const char *const states[] = { "in progress", "completed", "failed" };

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
