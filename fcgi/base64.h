/* Unpadded URL-safe base64, in constant time: the spelling of keys and tokens. */
#pragma once

#include "lib/buffer.h"

void base64_add(Buffer *out, const void *bytes, size_t len);
void base64_add_random(Buffer *out, size_t bytes);

/* Appends the bytes that the text stands for. */
bool base64_decode(Buffer *out, Span text);
