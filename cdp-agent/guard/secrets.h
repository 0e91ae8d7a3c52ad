/* A set of texts that can be looked for, all at once, at any place in another text. It has no lock. */
#pragma once

#include "lib/span.h"

typedef struct Secrets Secrets;

Secrets *secrets_new(void);
void secrets_free(Secrets *secrets);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Secrets, secrets_free)

/* One that is added twice must be removed twice. */
void secrets_add(Secrets *secrets, Span text);
void secrets_remove(Secrets *secrets, Span text);

size_t secrets_bytes(const Secrets *secrets);

/* Sets the flag of each byte of `text` that is part of a secret. A short secret counts only as a whole word,
 * and the start of a long one counts where the text was cut. */
void secrets_mark(const Secrets *secrets, Span text, bool *flags);
