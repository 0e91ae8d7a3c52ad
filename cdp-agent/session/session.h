/* A browser session: an isolated context with its pages. It reaches the browser only when a page is first
 * needed. */
#pragma once

#include "cdp-agent/session/host.h"
#include "cdp-agent/session/task.h"
#include "cdp-agent/session/workspace.h"
#include "common/lock.h"

struct Session {
	Host *host;
	Warden *warden;
	Workspace *workspace;
	char *handle;
	gint64 idle_ms;

	GMutex opening; /* held while the connection or the contexts change */
	Cdp *cdp;

	/* For what follows, and for the pages. The I/O thread takes it, so nothing may wait for the browser
	 * with it. */
	GMutex lock;
	GCond changed;
	char *name;
	GPtrArray *contexts; /* the first is the one with the logins */
	char *wanted_tab;    /* the user's tab that is being attached */
	GPtrArray *pages;
	Page *current;
	GHashTable *expected; /* the ids of its tabs that are too new to be pages */
	GPtrArray *downloads;
	GPtrArray *notices; /* lines for the next reply */
	char *refusal; /* what a guard has stopped, for the page call that is under way or the next; or NULL
	                */
	GQueue turns;  /* the Tasks of the page calls, in order */
	Deadline idle_at;
	bool borrowed; /* its first context has tabs that are not the session's */
	bool stirred;  /* a page may have got a new token since the last checkpoint that was waited for */

	/* The guards'. */
	bool must_look;
	char *screen; /* a channel to the whole browser, which ends with the connection; or NULL */
	char *pass;
	Deadline pass_due;

	Sway sway;

	unsigned refs_given; /* the page call's whose turn it is */
};

Session *session_new(Host *host, Warden *warden, Workspace *workspace, gint64 idle_ms);
Session *session_ref(Session *session);
void session_unref(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_unref)

/* Page calls take turns, in the order in which they join. Each that joins must leave. */
void session_join(Session *session, Task *task);
bool session_await_turn(Session *session, Task *task, GError **error);
void session_leave(Session *session, Task *task);

/* Waits until the user has answered what the session's pages have raised. */
bool session_await_answers(Session *session, Task *task, GError **error);

/* As a new string, or NULL. */
char *session_take_refusal(Session *session);

/* Each gives a new reference to a page, which is then the current one. */
Page *session_page(Session *session, Task *task, GError **error);
Page *session_open_page(Session *session, Task *task, bool isolated, GError **error);
Page *session_borrow_tab(Session *session, Task *task, const char *tab, const char *context, GError **error);

/* With the lock held. */
Page *session_find_page(const Session *session, const char *id);
void session_make_current(Session *session, Page *page);
void session_forget_page(Session *session, Page *page);
void session_notice(Session *session, const char *format, ...) G_GNUC_PRINTF(2, 3);
void session_refuse(Session *session, const char *format, ...) G_GNUC_PRINTF(2, 3);
Page *session_page_of_frame(const Session *session, const char *frame);

/* Appends what has happened since the last reply. */
void session_take_notices(Session *session, GString *reply);

/* The browser tells of a new title only in its own time. */
void session_refresh_titles(Session *session);

bool session_has_tab(Session *session, const char *tab);

/* Checkpoints, and lets go. The tabs stay open unless `close` is set or no one could see them. */
void session_end(Session *session, bool close);
