#include "cdp-agent/cdp/launch.h"

#include "cdp-agent/cdp/dial.h"
#include "cdp-agent/cdp/io.h"
#include "cdp-agent/cdp/script.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <unistd.h>

#define START_TIMEOUT_S 60

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Launch, launch_stop)

char *launch_find(const char *program, GError **error)
{
	static const char *const names[] = { "chromium", "chromium-browser", "google-chrome",
		                             "google-chrome-stable" };
	char *path = program ? g_find_program_in_path(program) : NULL;

	for (size_t i = 0; !program && !path && i < G_N_ELEMENTS(names); i++)
		path = g_find_program_in_path(names[i]);
	if (!path)
		problem_set(error, PROBLEM_NOT_FOUND,
		            "there is no program '%s'; install Chromium, or give --chromium",
		            program ? program : names[0]);
	return path;
}

bool launch_has_display(char **environment)
{
	const char *x11 = g_environ_getenv(environment, "DISPLAY"),
		   *wayland = g_environ_getenv(environment, "WAYLAND_DISPLAY");

	return (x11 && *x11) || (wayland && *wayland);
}

static GStrv command_line(const LaunchOptions *options, const char *program)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_autofree char *port = options->piped ? g_strdup("--remote-debugging-pipe")
	                                       : g_strdup_printf("--remote-debugging-port=%d", options->port);

	g_strv_builder_add_many(words, "/bin/sh", "-c", script_text("keeper.sh"), "keeper.sh", program, port,
	                        "--no-first-run", "--no-default-browser-check",
	                        "--disable-background-networking", "--disable-component-update",
	                        "--disable-sync", "--password-store=basic", NULL);
	if (options->piped)
		g_strv_builder_add(words, "--no-startup-window");
	else
		g_strv_builder_add(words, "about:blank");
	if (!options->headed)
		g_strv_builder_add_many(words, "--headless", "--window-size=1280,800", NULL);
	if (options->confines_webrtc)
		g_strv_builder_add(words, "--webrtc-ip-handling-policy=disable_non_proxied_udp");
	/* Chromium does not start as root with its sandbox. */
	if (options->no_sandbox || geteuid() == 0)
		g_strv_builder_add(words, "--no-sandbox");
	if (options->arguments)
		g_strv_builder_addv(words, (const char **)options->arguments);
	return g_strv_builder_end(words);
}

/* Ctrl-C is for us, so that we can export before the browser goes. */
static void leave_terminal(void *unused)
{
	setsid();
}

static gboolean give_up(void *cancellable)
{
	g_cancellable_cancel(cancellable);
	return G_SOURCE_REMOVE;
}

typedef struct {
	GDataInputStream *lines;
	GCancellable *cancellable;
	char *last; /* that says something */
	bool port_taken;
} Log;

static bool read_line(Launch *launch, Log *log)
{
	static const char listening[] = "DevTools listening on ";
	g_autofree char *line = g_data_input_stream_read_line(log->lines, NULL, log->cancellable, NULL);

	if (!line)
		return false;
	if (g_str_has_prefix(line, "pid ")) {
		launch->pid = g_ascii_strtoll(line + strlen("pid "), NULL, 10);
	} else if (g_str_has_prefix(line, listening) && !launch->address) {
		/* With the port taken, it would listen on [::1] instead. */
		log->port_taken = !g_str_has_prefix(line + strlen(listening), "ws://127.0.0.1:");
		launch->address =
			log->port_taken ? NULL : dial_parse(g_strchomp(line + strlen(listening)), NULL);
	} else if (*line) {
		log->port_taken = strstr(line, "Cannot start http server for devtools") != NULL;
		g_free(log->last);
		log->last = g_utf8_make_valid(line, -1);
	}
	return !log->port_taken;
}

/* Closes the log's pipe when it returns. Chromium ignores that. */
static bool await_start(Launch *launch, int port, GError **error)
{
	Log log = { g_data_input_stream_new(g_subprocess_get_stderr_pipe(launch->keeper)),
		    g_cancellable_new(), g_strdup("it said nothing"), false };
	GSource *timer = io_attach(g_timeout_source_new_seconds(START_TIMEOUT_S), give_up,
	                           g_object_ref(log.cancellable), g_object_unref);
	g_autoptr(CdpCall) greeting =
		launch->piped ? cdp_send(launch->piped, NULL, "Browser.getVersion", NULL) : NULL;
	bool answers = greeting && cdp_wait(greeting, deadline_in((gint64)START_TIMEOUT_S * 1000), NULL);

	while (!(launch->pid && (answers || launch->address)) && read_line(launch, &log))
		continue;
	if (log.port_taken)
		problem_set(error, PROBLEM_INTERNAL, "port %d is taken; leave out --cdp to get a free one",
		            port);
	else if (!answers && !launch->address)
		problem_set(error, PROBLEM_INTERNAL,
		            "Chromium did not start (%s); check --chromium and --no-sandbox", log.last);
	io_detach(timer);
	g_object_unref(log.lines);
	g_object_unref(log.cancellable);
	g_free(log.last);
	return !log.port_taken && (answers || launch->address);
}

/* The browser reads descriptor 3, and writes to 4. */
static Cdp *lay_pipes(GSubprocessLauncher *launcher, GError **error)
{
	int commands[2], replies[2];

	if (!g_unix_open_pipe(commands, FD_CLOEXEC, error))
		return NULL;
	g_subprocess_launcher_take_fd(launcher, commands[0], 3);
	if (!g_unix_open_pipe(replies, FD_CLOEXEC, error)) {
		close(commands[1]);
		return NULL;
	}
	g_subprocess_launcher_take_fd(launcher, replies[1], 4);
	return cdp_adopt_pipes(replies[0], commands[1]);
}

Launch *launch_start(const LaunchOptions *options, GError **error)
{
	g_autofree char *program = launch_find(options->program, error);

	if (!program)
		return NULL;

	if (options->headed && !launch_has_display(options->environment)) {
		problem_set(error, PROBLEM_INTERNAL,
		            "there is no display for a window; set DISPLAY, or leave out --headed");
		return NULL;
	}

	g_auto(GStrv) words = command_line(options, program);
	g_autoptr(GSubprocessLauncher) launcher =
		g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_SILENCE |
	                                  G_SUBPROCESS_FLAGS_STDERR_PIPE);
	g_autoptr(Launch) launch = g_new0(Launch, 1);

	g_subprocess_launcher_set_environ(launcher, options->environment);
	g_subprocess_launcher_set_child_setup(launcher, leave_terminal, NULL, NULL);
	if (options->piped && !(launch->piped = lay_pipes(launcher, error)))
		return NULL;
	launch->keeper = g_subprocess_launcher_spawnv(launcher, (const char *const *)words, error);
	g_subprocess_launcher_close(launcher);
	return launch->keeper && await_start(launch, options->port, error) ? g_steal_pointer(&launch) : NULL;
}

void launch_stop(Launch *launch)
{
	g_clear_pointer(&launch->piped, cdp_close);
	if (launch->keeper) {
		g_output_stream_close(g_subprocess_get_stdin_pipe(launch->keeper), NULL, NULL);
		g_subprocess_wait(launch->keeper, NULL, NULL);
		g_object_unref(launch->keeper);
	}
	g_clear_pointer(&launch->address, g_uri_unref);
	g_free(launch);
}
