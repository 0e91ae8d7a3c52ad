/* The token that nginx checks, and the file from which it checks it. */
#pragma once

#include "common/file.h"

void internal_token_generate(Buffer *token);

/* Reads a token that the operator chose. */
bool internal_token_read(int fd, Buffer *token, GError **error);

typedef enum {
	TOKEN_FIRST,   /* there must be no file yet */
	TOKEN_INSTEAD, /* of those in the file */
	TOKEN_BESIDE   /* the one in the file; this takes a token with an id, as generated ones have */
} TokenPlace;

/* Writes nginx's file, which holds a digest of each token and no usable one. */
bool internal_token_install(Span token, const char *path, TokenPlace place, GError **error);

/* Ends a change-over: takes the older of two tokens out of the file. */
bool internal_token_retire(const char *path, GError **error);
