/* A program's commands and options as tables, which also give its help. */
#pragma once

#include "lib/problem.h"

typedef enum {
	OPTION_FLAG,   /* bool */
	OPTION_TEXT,   /* char *, NULL if not given */
	OPTION_NUMBER, /* gint64, -1 if not given */
	OPTION_LIST    /* char **, NULL if not given */
} OptionType;

typedef struct {
	const char *name;
	OptionType type;
	size_t offset; /* within the program's settings */
	const char *value_name;
	const char *help;
	const char *default_value;
	bool has_variable; /* AUTHSTATE_ and the name in capitals */
	gint64 min, max;
} Option;

/* The first member of a program's settings. */
typedef struct {
	char **arguments; /* what is left after the options */
	bool json;
	int exit_status; /* of a command that succeeds */
} Call;

typedef struct {
	const char *name;
	const char *options;   /* names, separated by spaces; '!' after one that is required */
	const char *arguments; /* for the help; NULL if it takes none. If it starts with "[--", the first
	                          ends the options */
	const char *summary;
	bool (*run)(void *settings, GError **error);
} Command;

typedef struct {
	const char *name;
	const char *summary;
	const char *notes;                /* ends every help text */
	const Option *options;            /* ends with a row with no name */
	const Command *commands;          /* likewise */
	const char *const *short_options; /* those that their first letter also names; may be NULL */
	size_t settings_size;
} Program;

/* Runs the command that the arguments name, reports its failure, and returns the exit status:
 * 1 for a failure, and 2 for a wrong call, which is any G_OPTION_ERROR. */
int command_main(const Program *program, char **argv);

/* Reads a command's words, of which the first is its name, into the settings that start with `call`, and runs
 * it. With --help it prints that instead. */
bool command_call(const Program *program, const Command *command, char **argv, Call *call, GError **error);

/* Sets a G_OPTION_ERROR and returns false. */
bool command_misuse(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* One line on standard error, led by the program's name. */
void command_say(const char *format, ...) G_GNUC_PRINTF(1, 2);
