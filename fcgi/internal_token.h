/* The token that nginx checks, and the file from which it checks it. */
#pragma once

#include "common/file.h"

void internal_token_generate(Buffer *token);

/* Reads a token that the operator chose. */
bool internal_token_read(int fd, Buffer *token, GError **error);

/* Writes nginx's file, which holds a digest and no usable token. */
bool internal_token_install(Span token, const char *path, bool replace, GError **error);
