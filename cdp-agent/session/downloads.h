/* A session's downloads, which end up in its workspace. */
#pragma once

#include "cdp-agent/session/session.h"

typedef enum {
	DOWNLOAD_RUNNING,
	DOWNLOAD_COMPLETED,
	DOWNLOAD_FAILED
} DownloadState;

typedef struct {
	char *guid, *name, *source;
	char *path; /* NULL until it is complete */
	gint64 bytes;
	DownloadState state;
	int told; /* the state in the last notice, or -1 */
} Download;

void download_free(Download *download);

void downloads_enable(Session *session, const char *context);

/* With the session's lock held. */
void downloads_see(Session *session, const CdpEvent *event);
void downloads_add_notices(Session *session);
bool downloads_are_running(const Session *session, guint from);
const char *download_state_name(const Download *download);
void download_describe(const Download *download, GString *out);
