/* The secrets that a hub knows of, which are kept out of what leaves for the model. For any thread. */
#pragma once

#include "cdp-agent/guard/secrets.h"
#include "cdp-agent/session/page.h"

typedef struct Mask Mask;

Mask *mask_new(Host *host);
void mask_free(Mask *mask);

/* A password field holds this. `before` is the start of it that the field held until now, or empty. */
void mask_see_password(Mask *mask, Span before, Span password);

/* Also learns the page's own cookies and storage, which may be too new to be stored, or never be. Only for
 * the call whose turn it is; and only if the text needs it. */
void mask_read_page(Mask *mask, Page *page, const GString *text);

/* `own` holds those of one client. */
void mask_apply(Mask *mask, const Secrets *own, GString *text);
