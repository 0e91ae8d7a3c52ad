/* One tab of a session. page.c talks to it, and page_events.c keeps track of what it says. */
#pragma once

#include "cdp-agent/session/session.h"

struct Page {
	Session *session; /* which whoever uses the page holds too */
	Cdp *cdp;
	char *id;
	char *context;
	char *channel; /* its CDP session */

	/* Under the session's lock. */
	char *url, *title;
	int status;             /* of its document, or 0 */
	unsigned epoch;         /* refs from an earlier one are stale */
	unsigned starts, moves; /* counts of loads begun, and of new documents or addresses */
	unsigned told_moves;
	bool loading, closed, crashed, untold_popup, guards_files;
	Deadline start_due; /* a navigation has been asked for, and may begin until then */
	Deadline load_due;  /* the document is there, and the rest gets until then; 0 before */
	char *dialog;       /* described; NULL if none is open */
	gint64 chooser;     /* the node whose file chooser is open, or 0 */
	GHashTable *frame_ids;
	GHashTable *frame_channels; /* of its frames in other processes */
	struct {
		char *id, *origin;
	} document;     /* the last request for its own; NULL before */
	char *form_url; /* where a form last asked to go by GET, or NULL */
	GQueue console, requests;

	/* The page call's whose turn it is; see frame.h. */
	GPtrArray *frames;
	unsigned frames_epoch;
};

typedef struct {
	char *id, *line;
	char *outcome; /* NULL while it is pending */
} Request;

Page *page_ref(Page *page);
void page_unref(Page *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Page, page_unref)

/* Has the session take a tab that is in none of its contexts. */
bool page_attach(Session *session, const char *tab, GError **error);

/* Whether a tab, of any owner, is the one that its window shows. */
bool page_is_in_front(Cdp *cdp, const char *tab);

/* Turns a tab's page events on, and has it draw and take keys even in the background. */
void page_keep_in_front(Cdp *cdp, const char *channel);

/* The entry that is `step` away in a reply to Page.getNavigationHistory. */
Span page_history_entry(const CdpCall *history, int step, GError **error);

/* Waits for a reply until the task is over, a dialog opens or the page is lost. Takes the call over. */
CdpCall *page_await(Page *page, Task *task, CdpCall *call, GError **error);
CdpCall *page_call(Page *page, Task *task, const char *method, json_object *params, GError **error);
bool page_do(Page *page, Task *task, const char *method, json_object *params, GError **error);

/* Waits until `done`, which runs with the session's lock held, on the same terms. */
bool page_wait(Page *page, Task *task, bool (*done)(Page *page, void *data), void *data, GError **error);

/* Waits until a new page has its blank document, and takes that for no navigation. */
bool page_await_start(Page *page, Task *task, GError **error);

/* Where a page stood before an action. */
typedef struct {
	unsigned starts, moves, downloads;
	bool expects_download;
} PageMark;

PageMark page_mark(Page *page);

/* Waits for the navigation or the download that the action began, if it began one. */
bool page_settle(Page *page, Task *task, PageMark *mark, GError **error);

/* From now on the page loads files from the workspace only. */
void page_guard_files(Page *page);

/* After a call gave up: stops the load or the script that kept the page from answering. */
void page_recover(Page *page);

/* A page's text as a new string of one line, cut to size. The second leaves out an address's credentials and
 * query. */
char *page_quote(Span string, size_t max_bytes);
char *page_quote_address(Span string);

/* With the session's lock held. `attached` is the event's parameters. */
Page *page_new(Session *session, Span attached, bool is_popup);
void page_prepare_channel(Page *page, const char *channel);
void page_expect_start(Page *page);               /* of a navigation that has been asked for */
bool page_see(Page *page, const CdpEvent *event); /* returns whether it came on one of the page's channels */
void page_see_info(Page *page, Span info);
void page_add_notices(Page *page, unsigned index);
void page_let_go(Page *page, bool close);
void request_free(void *request);
