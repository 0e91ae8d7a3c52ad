#include "cdp-agent/cli/commands.h"

#include "cdp-agent/cli/child.h"
#include "cdp-agent/cli/guards.h"
#include "cdp-agent/cli/run.h"
#include "cdp-agent/hub/order.h"
#include "cdp-agent/hub/resident.h"
#include "cdp-agent/mcp/server.h"
#include "cdp-agent/panel/panel.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <stdlib.h>
#include <sys/wait.h>

/* A hub that is ending may have a last commit to make. */
#define JOIN_TIMEOUT_MS 30000
#define JOIN_POLL_US 20000
#define HUB_GLANCE_MS 100
#define REASON_MAX_BYTES 65536

typedef struct {
	Settings *settings;
	Order order;
} Joining;

/* Closing the descriptor tells the relay that the hub is ready. */
static bool serve_until_deserted(Resident *resident, void *fd, GError **error)
{
	close(g_steal_fd(fd));
	while (!child_await_signal(HUB_GLANCE_MS) && !resident_close_if_deserted(resident))
		continue;
	return true;
}

/* The relay has no threads, so a copy of it can carry on as the hub, tokens and all. It says why if it cannot
 * start. */
G_GNUC_NORETURN static void become_hub(Settings *settings, Fd reasons)
{
	g_autoptr(GError) error = NULL;
	int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (setsid() < 0 || fork() != 0)
		_exit(0);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(nothing, fd);

	bool served =
		run_on_demand(settings, (Attendant){ .during = serve_until_deserted }, &reasons, &error);

	/* If another hub has the folder, joining that one is tried again. */
	if (!served && reasons >= 0 && !g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_AGAIN))
		file_write_fd(reasons, "the relay", span_of(error->message), NULL);
	g_clear_error(&error);
	exit(!served); /* NOLINT(concurrency-mt-unsafe) */
}

static bool start_hub(Settings *settings, GError **error)
{
	g_auto(Buffer) reason = { 0 };
	int ends[2];

	if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
		return false;

	g_auto(Fd) reasons = ends[0];
	pid_t child = fork();

	if (child == 0)
		become_hub(settings, ends[1]);
	close(ends[1]);
	if (child < 0)
		return file_fail(error, "cannot start the hub");
	waitpid(child, NULL, 0);
	return file_read_fd(reasons, "the hub", REASON_MAX_BYTES, &reason, error) &&
	       (!reason.len ||
	        problem_set(error, PROBLEM_INTERNAL, "The browser's hub did not start: %s", reason.data));
}

static bool knock(const Settings *settings, Line *hub)
{
	g_autoptr(Workdir) dir = workdir_open(settings->dir, false, NULL);

	return dir && door_knock(dir, hub);
}

/* The address goes to standard error, which a client does not show to its model. */
static bool open_panel(const Settings *settings, GError **error)
{
	Order order = { .type = ORDER_STATUS, .panel = settings->panel, .tell_token = true };
	g_auto(Line) line = LINE_NONE;
	g_auto(Buffer) report = { 0 };

	if (knock(settings, &line) && !order_send(&line, &order, &report, error))
		return false;

	g_autofree char *url = json_dup(json_get(buffer_span(&report), "panel_url"));

	if (url)
		command_say("the panel is at %s", url);
	return true;
}

static bool join(Line *hub, void *data, GError **error)
{
	Joining *joining = data;

	for (Deadline deadline = deadline_in(JOIN_TIMEOUT_MS); !deadline_passed(deadline);
	     g_usleep(JOIN_POLL_US)) {
		g_auto(Buffer) welcome = { 0 };

		if (!knock(joining->settings, hub) && !start_hub(joining->settings, error))
			return false;
		if ((hub->fd >= 0 || knock(joining->settings, hub)) &&
		    !order_send(hub, &joining->order, &welcome, error))
			return false;
		if (welcome.len)
			return !joining->settings->panel.wanted || open_panel(joining->settings, error);
	}
	return problem_set(
		error, PROBLEM_INTERNAL,
		"The cdp-agent in %s does not answer. The user can stop it, or give another --dir.",
		joining->settings->dir);
}

/* A person must be able to open the panel before the first call asks them something. That call tries again.
 */
static Line join_for_panel(Joining *joining)
{
	g_autoptr(GError) error = NULL;
	Line hub = LINE_NONE;

	if (joining->settings->panel.wanted && !join(&hub, joining, &error)) {
		command_say("%s", error->message);
		line_clear(&hub);
	}
	return hub;
}

bool command_mcp(void *data, GError **error)
{
	Settings *settings = data;
	g_autoptr(GUri) address = settings_cdp(settings, error);
	g_autofree char *workspace = g_canonicalize_filename(settings->workspace, NULL);
	Joining joining = { settings,
		            { .type = ORDER_JOIN,
		              .cdp = (char *)settings->cdp,
		              .terms = { .workspace = workspace,
		                         .conversation = (char *)settings->conversation,
		                         .consent = (char *)settings->consent,
		                         .timeout_ms = settings->timeout_s * 1000,
		                         .idle_ms = settings->idle_s * 1000 } } };
	g_auto(Owner) owner = { 0 };
	g_auto(Rules) rules = { 0 };

	if (!address || (run_has_service(settings) && !settings_owner(settings, TOKEN_ANY, &owner, error)))
		return false;
	if (!settings->url && settings_has_run_token())
		return command_misuse(error,
		                      "a run token is set, but no service; give --url or set AUTHSTATE_URL");
	if (settings->consent &&
	    !g_strv_contains((const char *const[]){ "ask", "allow", NULL }, settings->consent))
		return command_misuse(error, "--consent must be ask or allow");
	if (settings->conversation && !label_is_valid(settings->conversation))
		return command_misuse(error, "--conversation must be " LABEL_RULE);
	if (!g_file_test(workspace, G_FILE_TEST_IS_DIR))
		return command_misuse(error, "--workspace must be a folder that exists");
	if (!panel_check_terms(&settings->panel, error))
		return false;
	if (!guards_read(settings, &rules, error))
		return false;
	joining.order.terms.rules = rules;
	owner_fill(&owner, &(Owner){ { (char *)settings->names[0], (char *)settings->names[1],
	                               (char *)settings->names[2] } });
	joining.order.terms.owner = owner;
	joining.order.terms.wants_service = run_has_service(settings);
	/* `install` only has the settings checked. */
	if (!settings->dry_run)
		mcp_serve(join, &joining, join_for_panel(&joining));
	return true;
}
