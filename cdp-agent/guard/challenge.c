#include "cdp-agent/guard/challenge.h"

#include "cdp-agent/cdp/script.h"

#define HAND_OVER "Do not try to solve it or to get around it: ask the user to take over."

bool challenge_check(Page *page, Task *task, GError **error)
{
	g_autofree char *source = g_strdup_printf("(%s)({}).challenge()", script_text("challenge.js"));
	g_autoptr(CdpCall) call = page_call(page, task, "Runtime.evaluate",
	                                    jsonc_object("expression", jsonc_string(source), NULL), NULL);
	Span kind = call ? json_get(cdp_result(call, "result"), "value") : SPAN_NONE;
	LOCKED(&page->session->lock);

	if (json_is(kind, "widget"))
		session_notice(page->session, "blocked: a part of this page is behind a CAPTCHA. " HAND_OVER);
	return !json_is(kind, "wall") ||
	       task_fail(error, "blocked: %s shows a CAPTCHA or a check for bots. " HAND_OVER, page->url);
}
