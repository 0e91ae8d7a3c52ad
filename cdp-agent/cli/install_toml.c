/* Entries in TOML settings. Debian has no TOML library for C, and an edit needs no values: only where each
 * statement lies, and what it names. */
#include "cdp-agent/cli/install_syntax.h"

#include "lib/json.h"

#define MAX_DEPTH 128

#define ESCAPE "\\\\(?:[btnfre\"\\\\]|x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8})"
#define STRING "\"(?:[^\"\\\\\\r\\n]++|" ESCAPE ")*+\"|'[^'\\r\\n]*+'"
#define LONG_STRING                                                                                          \
	"\"\"\"(?:[^\"\\\\]++|" ESCAPE "|\\\\[ \\t]*\\r?\\n|\"(?!\"\"))*+\"{3,5}|"                           \
	"'''(?:[^']++|'(?!''))*+'{3,5}"
#define NUMBER_OR_TIME "[+-]?(?:inf|nan|\\d[[:xdigit:]_xoTtZz:.+-]*+(?: \\d\\d:[\\dZz:.+-]++)?)"
#define COMMENT "#[^\\r\\n]*+"

typedef enum {
	TOKEN_SPACE,
	TOKEN_GAP, /* across lines and comments */
	TOKEN_LINE_END,
	TOKEN_KEY,
	TOKEN_SCALAR,
	TOKENS
} Token;

static const char *const patterns[TOKENS] = {
	[TOKEN_SPACE] = "[ \\t]*+",
	[TOKEN_GAP] = "(?:[ \\t]++|\\r?\\n|" COMMENT ")*+",
	[TOKEN_LINE_END] = "[ \\t]*+(?:" COMMENT ")?(?:\\r?\\n|\\z)",
	[TOKEN_KEY] = "[A-Za-z0-9_-]++|" STRING,
	[TOKEN_SCALAR] = LONG_STRING "|" STRING "|true|false|" NUMBER_OR_TIME,
};

/* A path is its keys, each followed by a line feed, so that what is below a path starts with it. */
typedef struct {
	Span file, rest;
	GRegex *tokens[TOKENS];
	GHashTable *defined; /* paths */
	GString *table;      /* the path of the last header */
	GString *path;       /* that of the last statement */
} Scanner;

static void scanner_clear(Scanner *scanner)
{
	for (Token token = 0; token < TOKENS; token++)
		g_regex_unref(scanner->tokens[token]);
	g_hash_table_unref(scanner->defined);
	g_string_free(scanner->table, TRUE);
	g_string_free(scanner->path, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scanner, scanner_clear)

static Scanner scanner_of(Span file)
{
	Scanner scanner = { .file = file,
		            .rest = file,
		            .defined = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		            .table = g_string_new(NULL),
		            .path = g_string_new(NULL) };

	for (Token token = 0; token < TOKENS; token++)
		scanner.tokens[token] = g_regex_new(patterns[token], G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
	return scanner;
}

/* Absent if that token is not next. */
static Span take(Scanner *scanner, Token token)
{
	g_autoptr(GMatchInfo) match = NULL;
	int end = 0;

	if (!g_regex_match_full(scanner->tokens[token], scanner->rest.data, (gssize)scanner->rest.len, 0, 0,
	                        &match, NULL))
		return SPAN_NONE;
	g_match_info_fetch_pos(match, 0, NULL, &end);
	return span_take(&scanner->rest, (size_t)end);
}

static bool take_mark(Scanner *scanner, char mark)
{
	return scanner->rest.len && scanner->rest.data[0] == mark && span_take(&scanner->rest, 1).data;
}

static bool take_key(Scanner *scanner, GString *path)
{
	do {
		g_auto(Buffer) scratch = { 0 };

		take(scanner, TOKEN_SPACE);

		Span key = take(scanner, TOKEN_KEY);

		if (!key.data)
			return false;

		Reader as_json = reader_of(key);

		/* A key with one of the escapes that JSON lacks is taken as it is spelled. */
		if (key.data[0] == '"' && reader_take(&as_json).data)
			key = json_text(key, &scratch);
		else if (key.data[0] == '"' || key.data[0] == '\'')
			key = (Span){ key.data + 1, key.len - 2 };
		g_string_append_len(path, key.data, (gssize)key.len);
		g_string_append_c(path, '\n');
		take(scanner, TOKEN_SPACE);
	} while (take_mark(scanner, '.'));
	return true;
}

static bool take_value(Scanner *scanner, unsigned depth);

static bool take_pair(Scanner *scanner, GString *path, unsigned depth)
{
	return take_key(scanner, path) && take_mark(scanner, '=') && take(scanner, TOKEN_SPACE).data &&
	       take_value(scanner, depth);
}

static bool take_value(Scanner *scanner, unsigned depth)
{
	g_autoptr(GString) keys = g_string_new(NULL);
	bool is_table = take_mark(scanner, '{');
	char closing = is_table ? '}' : ']';

	if (!is_table && !take_mark(scanner, '['))
		return take(scanner, TOKEN_SCALAR).data;
	do {
		take(scanner, TOKEN_GAP);
		if (take_mark(scanner, closing))
			return true;
		if (depth == MAX_DEPTH ||
		    !(is_table ? take_pair(scanner, keys, depth + 1) : take_value(scanner, depth + 1)))
			return false;
		take(scanner, TOKEN_GAP);
	} while (take_mark(scanner, ','));
	return take_mark(scanner, closing);
}

static gboolean is_below(void *path, void *unused, void *table)
{
	return g_str_has_prefix(path, table);
}

static bool take_header(Scanner *scanner)
{
	bool is_array = take_mark(scanner, '[');

	if (!take_key(scanner, g_string_truncate(scanner->table, 0)) || !take_mark(scanner, ']') ||
	    (is_array && !take_mark(scanner, ']')))
		return false;
	/* Each table of an array has the same keys anew. */
	if (is_array)
		g_hash_table_foreach_remove(scanner->defined, is_below, scanner->table->str);
	g_string_assign(scanner->path, scanner->table->str);
	return true;
}

static bool fail_at(const Scanner *scanner, const char *place, const char *fault, GError **error)
{
	unsigned line = 1;

	for (const char *at = scanner->file.data; at < place; at++)
		line += *at == '\n';
	return problem_set(error, PROBLEM_INVALID_BODY, "line %u %s", line, fault);
}

/* A header, or a key with its value. The comment after it is no part of it. */
static bool take_statement(Scanner *scanner, Span *statement, GError **error)
{
	const char *start = scanner->rest.data;
	bool is_whole = take_mark(scanner, '[')
	                        ? take_header(scanner)
	                        : take_pair(scanner, g_string_assign(scanner->path, scanner->table->str), 0);

	*statement = span_between(start, scanner->rest.data);
	if (!is_whole || !take(scanner, TOKEN_LINE_END).data)
		return fail_at(scanner, scanner->rest.data, "is not valid TOML", error);
	return g_hash_table_add(scanner->defined, g_strdup(scanner->path->str)) ||
	       fail_at(scanner, start, "defines something a second time", error);
}

/* Finds the entry's table, or else the first statement that defines something of that name. */
static bool find(Span file, const Piece *entry, Span *found, GError **error)
{
	g_auto(Scanner) scanner = scanner_of(file);
	g_autofree char *section = g_strconcat(entry->section, "\n", NULL);
	g_autofree char *ours = g_strconcat(section, entry->name, "\n", NULL);
	const char *end;

	if (!g_utf8_validate_len(file.data, file.len, &end))
		return fail_at(&scanner, end, "is not UTF-8", error);
	while (take(&scanner, TOKEN_GAP), scanner.rest.len) {
		Span statement;

		if (!take_statement(&scanner, &statement, error))
			return false;

		bool is_header = statement.data[0] == '[';

		if (g_str_equal(scanner.path->str, section) && (!is_header || statement.data[1] == '['))
			return fail_at(&scanner, statement.data,
			               "must give the servers as [tables], so that one can be added", error);
		if (g_str_equal(scanner.table->str, ours))
			*found = span_between(is_header ? statement.data : found->data,
			                      statement.data + statement.len);
		else if (!found->data && g_str_has_prefix(scanner.path->str, ours))
			*found = statement;
	}
	return true;
}

static void add_lines(Buffer *out, Span text, const char *line_end)
{
	while (text.len) {
		buffer_add(out, span_take_line(&text));
		buffer_add_text(out, text.len ? line_end : "");
	}
}

bool install_toml_table(Span file, const Piece *entry, Splice *splice, GError **error)
{
	const char *line_end = install_line_end(file);
	bool ends_line = !file.len || file.data[file.len - 1] == '\n';

	if (!find(file, entry, &splice->span, error))
		return false;
	splice->is_taken = splice->span.data;
	if (splice->is_taken) {
		add_lines(&splice->found, splice->span, "\n");
		add_lines(&splice->text, entry->text, line_end);
		return true;
	}
	splice->span = (Span){ file.data + file.len, 0 };
	buffer_printf(&splice->text, "%s%s", ends_line ? "" : line_end, file.len ? line_end : "");
	add_lines(&splice->text, entry->text, line_end);
	buffer_add_text(&splice->text, ends_line ? line_end : "");
	return true;
}

static void encode_value(Buffer *out, json_object *value)
{
	const char *comma = "";

	if (json_object_is_type(value, json_type_array)) {
		buffer_add_char(out, '[');
		for (size_t i = 0; i < json_object_array_length(value); i++, comma = ", ") {
			buffer_add_text(out, comma);
			encode_value(out, json_object_array_get_idx(value, i));
		}
		buffer_add_char(out, ']');
	} else if (json_object_is_type(value, json_type_object)) {
		buffer_add_char(out, '{');
		json_object_object_foreach(value, name, member)
		{
			buffer_printf(out, "%s %s = ", comma, name);
			encode_value(out, member);
			comma = ",";
		}
		buffer_add_text(out, *comma ? " }" : "}");
	} else {
		/* JSON's strings are TOML's, but that DEL needs an escape too. */
		g_autoptr(GString) text = g_string_new(jsonc_span(value).data);

		g_string_replace(text, "\x7f", "\\u007f", 0);
		buffer_add_text(out, text->str);
	}
}

void install_toml_encode(Buffer *out, const char *section, const char *name, json_object *members)
{
	buffer_printf(out, "[%s.%s]", section, name);
	json_object_object_foreach(members, key, value)
	{
		buffer_printf(out, "\n%s = ", key);
		encode_value(out, value);
	}
}
