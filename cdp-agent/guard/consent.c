#include "cdp-agent/guard/consent.h"

#define POLL_US 10000

enum {
	CONSENT_UNKNOWN,
	CONSENT_ASKING,
	CONSENT_GIVEN
};

static bool ask(Caller *caller, Task *task, GError **error)
{
	bool runs_scripts =
		!caller->denied || !g_strv_contains((const char *const *)caller->denied, "browser_evaluate");
	g_autofree char *text =
		g_strdup_printf("Allow the agent in this conversation to use a browser with your logins? "
	                        "It can then read and act on %s as you%s.",
	                        caller_sentry(caller)->hosts ? "the allowed sites" : "any site",
	                        runs_scripts ? ", and run scripts there" : "");
	Question question = { "consent", text, .topic = task, .withdrawn = &task->cancelled };
	Answer answer = cards_ask(caller->cards, &question);

	g_atomic_int_set(&caller->conversation->consent,
	                 answer == ANSWER_YES ? CONSENT_GIVEN : CONSENT_UNKNOWN);
	if (answer == ANSWER_NO_ONE)
		return task_fail(
			error,
			"Using the browser needs the user's consent, and this client cannot ask for it. "
			"The user can start the server with --consent allow, or with --panel.");
	return answer == ANSWER_YES || task_fail(error, "The user did not consent to the use of the browser. "
	                                                "Do not try again unless they ask.");
}

bool consent_check(Caller *caller, Task *task, GError **error)
{
	int *consent = &caller->conversation->consent;
	Deadline started = deadline_in(0);
	bool given = true;

	/* Calls that come while the question is open wait for its answer. */
	while (caller->needs_consent && given && g_atomic_int_get(consent) != CONSENT_GIVEN) {
		if (g_atomic_int_get(&task->cancelled))
			return task_check(task, error);
		if (g_atomic_int_compare_and_exchange(consent, CONSENT_UNKNOWN, CONSENT_ASKING))
			given = ask(caller, task, error);
		else
			g_usleep(POLL_US);
	}
	task->deadline += deadline_in(0) - started;
	return given;
}
