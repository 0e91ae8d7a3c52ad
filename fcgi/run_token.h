/* Run tokens: short-lived, bound to one profile, and signed with a key derived from the key file.
 * A token is "asr_", its claims as JSON in base64, a dot, and their keyed hash in base64. */
#pragma once

#include "fcgi/keyring.h"
#include "lib/owner.h"
#include "lib/sites.h"

/* nginx refuses a header of over 8 KB. */
#define RUN_TOKEN_MAX_CHARS 6000

/* What a caller may do. */
typedef struct {
	Owner owner;
	gint64 expires_at; /* in seconds since 1970 */
	char *run_id;      /* or NULL */
	bool read_only;
	Sites *sites; /* NULL for all */
} Claims;

void claims_clear(Claims *claims);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Claims, claims_clear)

void run_token_sign(const Keyring *keyring, const Claims *claims, Buffer *token);

/* Fills zeroed claims, or fails with PROBLEM_UNAUTHORIZED. */
bool run_token_verify(const Keyring *keyring, const char *token, gint64 now_s, Claims *claims,
                      GError **error);
