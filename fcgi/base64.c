#include "fcgi/base64.h"

#include <sodium.h>

#define VARIANT sodium_base64_VARIANT_URLSAFE_NO_PADDING

void base64_add(Buffer *out, const void *bytes, size_t len)
{
	size_t with_nul = sodium_base64_encoded_len(len, VARIANT);

	sodium_bin2base64(buffer_extend(out, with_nul - 1), with_nul, bytes, len, VARIANT);
}

void base64_add_random(Buffer *out, size_t bytes)
{
	g_auto(Buffer) random = { 0 };

	randombytes_buf(buffer_extend(&random, bytes), bytes);
	base64_add(out, random.data, bytes);
}

bool base64_decode(Buffer *out, Span text)
{
	size_t start = out->len, len = 0;
	bool valid = text.len && sodium_base642bin((guchar *)buffer_extend(out, text.len), text.len,
	                                           text.data, text.len, NULL, &len, NULL, VARIANT) == 0;

	buffer_truncate(out, start + len);
	return valid;
}
