/* A session's downloads, which end up in its workspace. */
#pragma once

#include "cdp-agent/session/session.h"

typedef enum {
	DOWNLOAD_RUNNING,
	DOWNLOAD_COMPLETED,
	DOWNLOAD_FAILED,
	DOWNLOAD_DENIED
} DownloadState;

typedef struct {
	char *guid, *name, *source, *context;
	char *path; /* NULL until it is complete */
	gint64 bytes;
	DownloadState state;
	bool is_undecided, is_approved;
	bool is_staged; /* it is all there, but still in the work folder */
	int told;       /* the state in the last notice, or -1 */
} Download;

void download_free(Download *download);

/* Where the user is asked, a file waits in the work folder until they have answered. */
void downloads_enable(Session *session, const char *context);

/* Removes what waits there. */
void downloads_end(Session *session);

/* With the session's lock held. */
void downloads_see(Session *session, const CdpEvent *event);
Download *downloads_take_undecided(Session *session);
void downloads_decide(Session *session, Download *download, bool yes);
void downloads_add_notices(Session *session);
bool downloads_are_running(const Session *session, guint from);
const char *download_state_name(const Download *download);
void download_describe(const Download *download, GString *out);
