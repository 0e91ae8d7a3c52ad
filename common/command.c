#include "config.h"

#include "common/command.h"

#include "common/jsonc.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/prctl.h>

enum {
	EXIT_FAILED = 1,
	EXIT_MISUSED = 2
};

/* One of a command's options, and the text that the command line gave it. */
typedef struct {
	const Option *option;
	bool required;
	char *variable;
	char *help;
	union {
		gboolean flag;
		char *text;
		char **list;
	} given;
} Choice;

static void choice_free(void *data)
{
	Choice *choice = data;

	if (choice->option->type == OPTION_LIST)
		g_strfreev(choice->given.list);
	else if (choice->option->type != OPTION_FLAG)
		g_free(choice->given.text);
	g_free(choice->variable);
	g_free(choice->help);
	g_free(choice);
}

static Choice *choice_new(const Option *options, char *name)
{
	Choice *choice = g_new0(Choice, 1);
	GString *help = g_string_new(NULL);

	choice->required = g_str_has_suffix(name, "!");
	g_strdelimit(name, "!", '\0');
	for (choice->option = options; strcmp(choice->option->name, name) != 0;)
		choice->option++;
	g_string_append(help, choice->option->help);
	if (choice->option->default_value)
		g_string_append_printf(help, " (default %s)", choice->option->default_value);
	if (choice->option->has_variable) {
		g_autofree char *capitals = g_ascii_strup(name, -1);

		choice->variable = g_strconcat("AUTHSTATE_", g_strdelimit(capitals, "-", '_'), NULL);
		g_string_append_printf(help, " [%s]", choice->variable);
	}
	choice->help = g_string_free(help, FALSE);
	return choice;
}

static void offer(const Program *program, GOptionContext *context, Choice *choice)
{
	const Option *option = choice->option;
	bool has_letter = program->short_options && g_strv_contains(program->short_options, option->name);
	/* GLib passes "file names" on as they are, where it would convert strings. */
	GOptionArg arg = option->type == OPTION_FLAG   ? G_OPTION_ARG_NONE
	                 : option->type == OPTION_LIST ? G_OPTION_ARG_FILENAME_ARRAY
	                                               : G_OPTION_ARG_FILENAME;
	GOptionEntry entries[] = { { option->name, (char)(has_letter ? option->name[0] : 0), 0, arg,
		                     &choice->given, choice->help, option->value_name },
		                   { 0 } };

	g_option_context_add_main_entries(context, entries, NULL);
}

static bool settle_text(const Choice *choice, void *target, GError **error)
{
	const Option *option = choice->option;
	const char *text = choice->given.text,
		   *inherited = choice->variable ? g_getenv(choice->variable) : NULL;

	if (text && !*text)
		return command_misuse(error, "--%s is empty", option->name);
	if (!text)
		text = inherited && *inherited ? inherited : option->default_value;
	if (!text && choice->required)
		return command_misuse(error, "give --%s%s%s", option->name,
		                      choice->variable ? " or set " : "",
		                      choice->variable ? choice->variable : "");
	if (option->type == OPTION_TEXT) {
		*(const char **)target = g_intern_string(text);
		return true;
	}
	*(gint64 *)target = -1;
	return !text || g_ascii_string_to_signed(text, 10, option->min, option->max, target, NULL) ||
	       command_misuse(error,
	                      "%s%s must be a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT,
	                      choice->given.text ? "--" : "",
	                      choice->given.text ? option->name : choice->variable, option->min, option->max);
}

static bool settle(const Choice *choice, char *settings, GError **error)
{
	void *target = settings + choice->option->offset;

	if (choice->option->type == OPTION_FLAG)
		*(bool *)target = choice->given.flag;
	else if (choice->option->type == OPTION_LIST)
		*(char ***)target = choice->given.list;
	else
		return settle_text(choice, target, error);
	return true;
}

bool command_call(const Program *program, const Command *command, char **argv, Call *call, GError **error)
{
	g_autofree char *usage = g_strjoin(" ", command->name, "[OPTION...]", command->arguments, NULL);
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	g_autoptr(GPtrArray) choices = g_ptr_array_new_with_free_func(choice_free);
	g_auto(GStrv) names = g_strsplit(command->options, " ", -1);
	g_auto(GStrv) words = g_strdupv(argv);
	gboolean wants_help = FALSE;

	for (char **name = names; *name; name++) {
		g_ptr_array_add(choices, choice_new(program->options, *name));
		offer(program, context, choices->pdata[choices->len - 1]);
	}
	g_option_context_set_summary(context, command->summary);
	g_option_context_set_description(context, program->notes);
	g_option_context_set_strict_posix(context,
	                                  !command->arguments || g_str_has_prefix(command->arguments, "[--"));
	g_option_context_set_help_enabled(context, FALSE);
	g_option_context_add_main_entries(
		context,
		(GOptionEntry[]){ { "help", 'h', 0, G_OPTION_ARG_NONE, &wants_help, "Show this help", NULL },
	                          { 0 } },
		NULL);
	if (!g_option_context_parse_strv(context, &words, error)) {
		if (command->arguments && strstr(command->arguments, " [-- "))
			g_prefix_error(error, "the arguments are %s: ", command->arguments);
		return false;
	}
	if (wants_help) {
		g_autofree char *help = g_option_context_get_help(context, TRUE, NULL);

		printf("Usage: %s %s%s", program->name, usage, strstr(help, "\n\n"));
		return true;
	}
	for (guint i = 0; i < choices->len; i++)
		if (!settle(choices->pdata[i], (char *)call, error))
			return false;
	call->arguments = words + 1 + (g_strcmp0(words[1], "--") == 0);
	if (call->arguments[0] && !command->arguments)
		return command_misuse(error, "%s takes options only, not '%s'", command->name,
		                      call->arguments[0]);
	return command->run(call, error);
}

static void print_help(const Program *program, FILE *to)
{
	fprintf(to, "Usage: %s COMMAND [OPTION...]\n\n%s\n\nCommands:\n", program->name, program->summary);
	for (const Command *command = program->commands; command->name; command++)
		fprintf(to, "  %-12s%s\n", command->name, command->summary);
	fprintf(to, "\n'%s COMMAND --help' lists a command's options.\n%s\n", program->name, program->notes);
}

static int report(const Program *program, const Command *command, const Call *call, const GError *error)
{
	bool misused = error->domain == G_OPTION_ERROR;

	if (misused)
		command_say("%s (see '%s %s --help')", error->message, program->name, command->name);
	else
		command_say("%s", error->message);
	if (call->json) {
		const char *code = misused                    ? "usage"
		                   : error->domain == PROBLEM ? problem_info(error)->code
		                                              : "failed";

		jsonc_print(jsonc_object("error", jsonc_string(error->message), "code", jsonc_string(code),
		                         NULL));
	}
	return misused ? EXIT_MISUSED : EXIT_FAILED;
}

/* Both programs hold credentials, which must reach no core dump. */
static bool prepare_process(const Program *program)
{
	g_set_prgname(program->name);
	setlocale(LC_CTYPE, "C.UTF-8");
	signal(SIGPIPE, SIG_IGN);
	return prctl(PR_SET_DUMPABLE, 0) == 0 && sodium_init() >= 0;
}

int command_main(const Program *program, char **argv)
{
	const char *name = argv[1] ? argv[1] : "";

	if (!prepare_process(program)) {
		command_say("cannot turn off core dumps or start libsodium");
		return EXIT_FAILED;
	}
	for (const Command *command = program->commands; command->name; command++) {
		if (strcmp(command->name, name) != 0)
			continue;

		g_autofree Call *call = g_malloc0(program->settings_size);
		g_autoptr(GError) error = NULL;

		if (command_call(program, command, argv + 1, call, &error) && fflush(stdout) != 0)
			problem_set(&error, PROBLEM_INTERNAL, "cannot write the result: %s",
			            g_strerror(errno));
		return error ? report(program, command, call, error) : call->exit_status;
	}
	if (strcmp(name, "--version") == 0) {
		printf("%s %s\n", program->name, PACKAGE_VERSION);
	} else if (g_strv_contains((const char *const[]){ "--help", "-h", "help", NULL }, name)) {
		print_help(program, stdout);
	} else {
		if (*name)
			command_say("'%s' is not a command (see '%s --help')", name, program->name);
		else
			print_help(program, stderr);
		return EXIT_MISUSED;
	}
	return 0;
}

bool command_misuse(GError **error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_propagate_error(error, g_error_new_valist(G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, format, args));
	va_end(args);
	return false;
}

void command_say(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *line = g_strdup_vprintf(format, args);
	va_end(args);
	fprintf(stderr, "%s: %s\n", g_get_prgname(), g_strchomp(g_strdelimit(line, "\n\r\t", ' ')));
}
