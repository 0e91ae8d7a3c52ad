#include "cdp-agent/guard/approvals.h"

#include "cdp-agent/guard/sentry.h"
#include "cdp-agent/session/downloads.h"
#include "cdp-agent/session/page.h"
#include "lib/host.h"

#define PASS_MS 10000

/* So that a page cannot bury the user in questions. */
#define MAX_OPEN 8

static const struct {
	const char *action, *names, *outcome;
} words[DEED_COUNT] = {
	[DEED_SUBMIT] = { "submit a form to", "Fields", "Nothing was sent" },
	[DEED_DOWNLOAD] = { "download from", "File", "Nothing was saved" },
	[DEED_UPLOAD] = { "upload to", "Files", "The page got nothing" },
};

typedef struct {
	Session *session;
	Deed deed;
	char *host;
	GStrv names;
	Verdict then;
	void *data;
} Case;

static char *host_in(const char *url)
{
	g_autofree char *origin =
		host_origin_of_url(url && g_str_has_prefix(url, "blob:") ? url + strlen("blob:") : url);

	return origin ? g_strndup(host_of(origin).data, host_of(origin).len) : g_strdup("this page");
}

static Case *case_new(Session *session, Plea plea, Verdict then, void *data)
{
	return g_memdup2(
		&(Case){ session_ref(session), plea.deed, host_in(plea.url), plea.names, then, data },
		sizeof(Case));
}

static void case_free(Case *one)
{
	session_unref(one->session);
	g_free(one->host);
	g_strfreev(one->names);
	g_free(one);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Case, case_free)

static Answer ask(const Case *one, const void *topic, const int *withdrawn)
{
	g_autofree char *names = g_strjoinv(", ", one->names);
	g_autofree char *text = g_strdup_printf("Allow the agent to %s %s? %s: %s", words[one->deed].action,
	                                        one->host, words[one->deed].names, *names ? names : "none");
	Question question = { deed_names[one->deed],
		              text,
		              one->session->handle,
		              one->host,
		              (const char *const *)one->names,
		              topic,
		              withdrawn };

	return cards_ask(sentry_of(one->session->warden)->cards, &question);
}

static char *explain(const Case *one, Answer answer)
{
	bool denied = one->session->warden->approvals[one->deed] == APPROVAL_DENY;

	return g_strdup_printf(
		"Denied: you may not %s %s, since %s (--%s %s). %s. Do not try another way; tell the user.",
		words[one->deed].action, one->host,
		denied                    ? "the user has forbidden it"
		: answer == ANSWER_NO_ONE ? "this client cannot ask the user, and there is no panel"
					  : "the user did not approve it",
		deed_names[one->deed], denied ? "deny" : "ask", words[one->deed].outcome);
}

bool approvals_ask(Session *session, Task *task, Plea plea, GError **error)
{
	g_autoptr(Case) one = case_new(session, plea, NULL, NULL);
	Approval approval = session->warden->approvals[plea.deed];
	Deadline started = deadline_in(0);
	Answer answer = approval == APPROVAL_ASK     ? ask(one, task, &task->cancelled)
	                : approval == APPROVAL_ALLOW ? ANSWER_YES
	                                             : ANSWER_NO;
	g_autofree char *refusal = answer == ANSWER_YES ? NULL : explain(one, answer);

	task->deadline += deadline_in(0) - started;
	return refusal ? task_fail(error, "%s", refusal) : task_check(task, error);
}

static void conclude(const Case *one, Answer answer)
{
	g_autofree char *refusal = answer == ANSWER_YES ? NULL : explain(one, answer);

	if (refusal)
		session_refuse(one->session, "%s", refusal);
	one->then(one->session, !refusal, one->data);
}

static void *hear(void *data)
{
	g_autoptr(Case) one = data;
	Session *session = one->session;
	Answer answer = ask(one, &session->sway, &session->sway.ended);
	LOCKED(&session->lock);

	conclude(one, answer);
	g_atomic_int_add(&session->sway.held_up, -1);
	g_cond_broadcast(&session->changed);
	return NULL;
}

void approvals_hold(Session *session, Plea plea, Verdict then, void *data)
{
	g_autoptr(Case) one = case_new(session, plea, then, data);
	Approval approval = session->warden->approvals[plea.deed];
	Sway *sway = &session->sway;

	/* What the user does needs no approval. The browser itself is what denies a download. */
	if (g_atomic_int_get(&sway->taken_over) &&
	    !(plea.deed == DEED_DOWNLOAD && approval == APPROVAL_DENY)) {
		conclude(one, ANSWER_YES);
	} else if (approval == APPROVAL_DENY || g_atomic_int_get(&sway->ended) ||
	           g_atomic_int_get(&sway->held_up) >= MAX_OPEN) {
		conclude(one, ANSWER_NO);
	} else {
		g_atomic_int_inc(&sway->held_up);
		g_thread_unref(g_thread_new("approval", hear, g_steal_pointer(&one)));
	}
}

/* A file often comes from another host than its link names. */
static char *pass_for(Deed deed, const char *url)
{
	g_autofree char *host = deed == DEED_DOWNLOAD ? NULL : host_in(url);

	return g_strjoin(" ", deed_names[deed], host, NULL);
}

void approvals_give_pass(Session *session, Deed deed, const char *url)
{
	g_free(session->pass);
	session->pass = pass_for(deed, url);
	session->pass_due = deadline_in(PASS_MS);
}

bool approvals_use_pass(Session *session, Deed deed, const char *url)
{
	g_autofree char *needed = pass_for(deed, url);

	if (g_strcmp0(session->pass, needed) != 0 || deadline_passed(session->pass_due))
		return false;
	g_clear_pointer(&session->pass, g_free);
	return true;
}

static void decide_download(Session *session, bool yes, void *download)
{
	downloads_decide(session, download, yes);
}

void approvals_see_downloads(Session *session)
{
	Download *download = downloads_take_undecided(session);

	if (download && approvals_use_pass(session, DEED_DOWNLOAD, NULL))
		downloads_decide(session, download, true);
	else if (download)
		approvals_hold(session,
		               (Plea){ DEED_DOWNLOAD, download->source,
		                       g_strdupv((char *[]){ download->name, NULL }) },
		               decide_download, download);
}
