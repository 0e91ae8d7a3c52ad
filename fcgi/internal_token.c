#include "fcgi/internal_token.h"

#include "fcgi/base64.h"
#include "lib/problem.h"

#define TOKEN_MIN_CHARS 32
#define TOKEN_MAX_CHARS 1024

void internal_token_generate(Buffer *token)
{
	buffer_add_text(token, "ast_");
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

bool internal_token_install(Span token, const char *path, bool replace, GError **error)
{
	g_auto(Buffer) pepper = { 0 }, digest = { 0 };

	if (!replace && g_file_test(path, G_FILE_TEST_EXISTS))
		return problem_set(error, PROBLEM_INTERNAL,
		                   "%s exists; give --replace to end the token that it accepts", path);
	base64_add_random(&pepper, 32);
	add_digest(&digest, token, buffer_span(&pepper));

	g_autofree char *text = g_strdup_printf("# Written by 'authstated token'. It holds no usable token.\n"
	                                        "map $http_x_internal_token $authstate_pepper {\n"
	                                        "    default \"%s\";\n"
	                                        "}\n"
	                                        "map $http_x_internal_token $authstate_digest {\n"
	                                        "    default \"%s\";\n"
	                                        "}\n",
	                                        pepper.data, digest.data);

	return g_file_set_contents_full(
		path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, error);
}
