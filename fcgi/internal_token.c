#include "fcgi/internal_token.h"

#include "fcgi/base64.h"
#include "lib/problem.h"

#define TOKEN_MIN_CHARS 32
#define TOKEN_MAX_CHARS 1024
#define FILE_MAX_BYTES 4096

/* nginx can compare one digest for each request. A token's id, which is no secret, tells it which. */
#define ID_PATTERN "^ast_([A-Za-z0-9_-]{1,32})\\..{32}"
#define PEPPER_PATTERN "pepper \\{\n    default \"([A-Za-z0-9_-]+)\";\n\\}"
#define LINES_PATTERN "digest \\{\n(    .+\n)(    .+\n)?\\}"

void internal_token_generate(Buffer *token)
{
	buffer_add_text(token, "ast_");
	base64_add_random(token, 6);
	buffer_add_char(token, '.');
	base64_add_random(token, 32);
}

bool internal_token_read(int fd, Buffer *token, GError **error)
{
	g_auto(Buffer) input = { 0 };

	if (!file_read_fd(fd, "the token", TOKEN_MAX_CHARS, &input, error))
		return false;
	buffer_add_text(token, g_strstrip(input.data));

	bool printable = true;

	for (size_t i = 0; i < token->len; i++)
		printable &= g_ascii_isprint(token->data[i]);
	return (printable && token->len >= TOKEN_MIN_CHARS) ||
	       problem_set(error, PROBLEM_INTERNAL,
	                   "a token is one line of %d or more printable ASCII characters", TOKEN_MIN_CHARS);
}

/* What nginx's secure_link module compares. Since the pepper is secret, the time that the
 * comparison takes says nothing about the token. */
static void add_digest(Buffer *out, Span token, Span pepper)
{
	g_autoptr(GChecksum) md5 = g_checksum_new(G_CHECKSUM_MD5);
	guint8 digest[16];
	gsize len = sizeof digest;

	g_checksum_update(md5, (const guchar *)token.data, (gssize)token.len);
	g_checksum_update(md5, (const guchar *)pepper.data, (gssize)pepper.len);
	g_checksum_get_digest(md5, digest, &len);
	base64_add(out, digest, len);
}

/* What a group of the pattern matches in the text, or NULL. */
static char *find(const char *pattern, int group, Span text)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	g_regex_match_full(regex, text.data, (gssize)text.len, 0, 0, &match, NULL);
	return g_match_info_get_match_count(match) > group ? g_match_info_fetch(match, group) : NULL;
}

/* nginx's file: a pepper, and a line of its map for each token. */
typedef struct {
	char *pepper, *older, *newer;
} TokenFile;

static void token_file_clear(TokenFile *file)
{
	g_free(file->pepper);
	g_free(file->older);
	g_free(file->newer);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TokenFile, token_file_clear)

static bool read_file(const char *path, TokenFile *file, GError **error)
{
	g_auto(Buffer) text = { 0 };

	if (!file_read(path, FILE_MAX_BYTES, &text, error))
		return false;
	file->pepper = find(PEPPER_PATTERN, 1, buffer_span(&text));
	file->older = find(LINES_PATTERN, 1, buffer_span(&text));
	file->newer = find(LINES_PATTERN, 2, buffer_span(&text));
	if (file->pepper && file->older)
		return true;
	problem_set(error, PROBLEM_INTERNAL, "%s is not as 'authstated token' wrote it", path);
	return false;
}

static bool write_file(const char *path, const char *pepper, const char *older, const char *newer,
                       GError **error)
{
	g_autofree char *text = g_strdup_printf("# Written by 'authstated token'. It holds no usable token.\n"
	                                        "map $http_x_internal_token $authstate_pepper {\n"
	                                        "    default \"%s\";\n"
	                                        "}\n"
	                                        "map $http_x_internal_token $authstate_digest {\n"
	                                        "%s%s"
	                                        "}\n",
	                                        pepper, older, newer);

	return g_file_set_contents_full(
		path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, error);
}

/* What picks this token's line of the map. */
static char *selector_of(Span token)
{
	g_autofree char *id = find(ID_PATTERN, 1, token);

	return id ? g_strdup_printf("    \"~^ast_%s[.]\"", id) : g_strdup("    default");
}

static char *line_for(Span token, const char *pepper)
{
	g_autofree char *selector = selector_of(token);
	g_auto(Buffer) digest = { 0 };

	add_digest(&digest, token, span_of(pepper));
	return g_strdup_printf("%s \"%s\";\n", selector, digest.data);
}

static bool install_beside(Span token, const char *path, GError **error)
{
	g_autofree char *selector = selector_of(token);
	g_auto(TokenFile) file = { 0 };

	if (!read_file(path, &file, error))
		return false;
	if (file.newer)
		return problem_set(error, PROBLEM_INTERNAL,
		                   "%s has two tokens already; --retire ends the older", path);
	if (!strchr(selector, '~') || g_str_has_prefix(file.older, selector))
		return problem_set(
			error, PROBLEM_INTERNAL,
			"a second token must be ast_ID.SECRET, with an ID of its own of up to 32 letters and "
			"digits, and a SECRET of %d or more characters",
			TOKEN_MIN_CHARS);
	file.newer = line_for(token, file.pepper);
	return write_file(path, file.pepper, file.older, file.newer, error);
}

bool internal_token_install(Span token, const char *path, TokenPlace place, GError **error)
{
	g_auto(Buffer) pepper = { 0 };

	if (place == TOKEN_BESIDE)
		return install_beside(token, path, error);
	if (place == TOKEN_FIRST && g_file_test(path, G_FILE_TEST_EXISTS))
		return problem_set(
			error, PROBLEM_INTERNAL,
			"%s exists; give --add to accept both tokens, or --replace to end the old one", path);
	base64_add_random(&pepper, 32);

	g_autofree char *line = line_for(token, pepper.data);

	return write_file(path, pepper.data, line, "", error);
}

bool internal_token_retire(const char *path, GError **error)
{
	g_auto(TokenFile) file = { 0 };

	if (!read_file(path, &file, error))
		return false;
	if (!file.newer)
		return problem_set(error, PROBLEM_INTERNAL,
		                   "%s has one token only; --add makes its successor", path);
	return write_file(path, file.pepper, file.newer, "", error);
}
