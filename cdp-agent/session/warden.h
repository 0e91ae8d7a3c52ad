/* The guards' part in the sessions of one conversation: what they need to see and do while no call runs. */
#pragma once

#include "cdp-agent/cdp/cdp.h"

typedef struct Session Session;
typedef struct Page Page;

typedef enum {
	APPROVAL_DENY,
	APPROVAL_ASK,
	APPROVAL_ALLOW
} Approval;

/* What may need the user's approval. */
typedef enum {
	DEED_SUBMIT,
	DEED_DOWNLOAD,
	DEED_UPLOAD,
	DEED_COUNT
} Deed;

/* The start of an atomic reference-counted box, which does not change once it is made. */
typedef struct {
	char *terms;          /* equal in wardens that guard alike */
	char *proxy, *bypass; /* for new contexts; or NULL */
	Approval approvals[DEED_COUNT];

	/* Before a session makes anything on a new connection. */
	bool (*connect)(Session *session, GError **error);

	/* These three run with the session's lock held. A channel is a page's, or that of a frame in it. */
	void (*prepare)(Session *session, const char *channel);
	void (*let_go)(Session *session, const char *channel);

	/* After the session has seen the event. `page` is NULL unless it came on one of a page's channels. */
	void (*see)(Session *session, Page *page, const CdpEvent *event);

	GDestroyNotify clear;
} Warden;

static inline Warden *warden_ref(Warden *warden)
{
	return g_atomic_rc_box_acquire(warden);
}

static inline void warden_unref(Warden *warden)
{
	g_atomic_rc_box_release_full(warden, warden->clear);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Warden, warden_unref)
