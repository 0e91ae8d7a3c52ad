#include "cdp-agent/sync/vault.h"

#include "cdp-agent/cdp/hidden.h"
#include "cdp-agent/sync/databases.h"
#include "cdp-agent/sync/dom_storage.h"

/* A page's writes reach the browser's storage a little after the page sees them, and are lost if its process
 * ends first. Up to these sizes they fit in a socket's buffer, so they have left when the page answers. */
#define PROMPT_WRITE_BYTES 32768
#define PROMPT_WRITE_KEYS 64

#define LANDING_TIMEOUT_MS 10000
#define WITNESS_TIMEOUT_MS 1000
#define CATCH_UP_TRIES 5
#define POLL_US 5000

typedef struct {
	Hidden *hidden;
	char *origin;   /* NULL until it is somewhere */
	State *watched; /* the areas whose changes its session is told of, as scopes */
} Page;

struct Vault {
	Cdp *cdp;
	Targets *targets;
	char *context;
	unsigned max_pages;
	GQueue pages; /* the last one used comes first */
};

Vault *vault_new(Cdp *cdp, Targets *targets, const char *context, unsigned max_pages)
{
	Vault *vault = g_new0(Vault, 1);

	*vault = (Vault){
		.cdp = cdp, .targets = targets, .context = g_strdup(context), .max_pages = max_pages
	};
	return vault;
}

static void page_free(void *data)
{
	Page *page = data;

	hidden_free(page->hidden);
	state_free(page->watched);
	g_free(page->origin);
	g_free(page);
}

void vault_free(Vault *vault)
{
	g_queue_clear_full(&vault->pages, page_free);
	g_free(vault->context);
	g_free(vault);
}

static int is_elsewhere(const void *page, const void *origin)
{
	return g_strcmp0(((const Page *)page)->origin, origin);
}

/* Puts a page first in the queue, opening it if it is NULL. */
static Page *bring_forward(Vault *vault, Page *page, GError **error)
{
	Hidden *hidden = page ? NULL : hidden_new(vault->cdp, vault->context, error);

	if (hidden)
		page = g_memdup2(&(Page){ hidden, NULL, state_new() }, sizeof *page);
	if (page) {
		g_queue_remove(&vault->pages, page);
		g_queue_push_head(&vault->pages, page);
	}
	return page;
}

static void close_first_page(Vault *vault)
{
	page_free(g_queue_pop_head(&vault->pages));
}

/* Puts a page at the origin first in the queue, and returns its session. */
static const char *go_to(Vault *vault, Area area, GError **error)
{
	GList *there = g_queue_find_custom(&vault->pages, area.name, is_elsewhere);
	GList *unused = g_queue_find_custom(&vault->pages, NULL, is_elsewhere);
	GList *chosen = there                                    ? there
	                : unused                                 ? unused
	                : vault->pages.length < vault->max_pages ? NULL
	                                                         : vault->pages.tail;
	Page *page = bring_forward(vault, chosen ? chosen->data : NULL, error);

	if (page && !there && !hidden_visit(page->hidden, area.name, error)) {
		close_first_page(vault);
		return NULL;
	}
	if (page && !there) {
		g_free(page->origin);
		page->origin = g_strdup(area.name);
	}
	return page ? hidden_session(page->hidden) : NULL;
}

static bool try_read(Vault *vault, Area area, State *into, GError **error)
{
	const char *session = go_to(vault, area, error);

	state_remove_scope(into, area);
	if (session && dom_storage_read(vault->cdp, session, area, into, error))
		return true;
	if (session)
		close_first_page(vault);
	return false;
}

/* A page that has been open for a while may have been closed by another client, or have crashed. */
static bool read_hidden(Vault *vault, Area area, State *into, GError **error)
{
	return (vault->pages.length && try_read(vault, area, into, NULL)) ||
	       try_read(vault, area, into, error);
}

/* Whether `a` and `b` agree on each key of the area that `keys` has. */
static bool agree_on(const State *keys, Area area, const State *a, const State *b)
{
	STATE_FOR_EACH_IN(key, keys, area) {
		const Entry *in_a = state_find(a, key), *in_b = state_find(b, key);

		if ((in_a || in_b) && !entry_equal(in_a, in_b))
			return false;
	}
	return true;
}

static bool agree(Area area, const State *a, const State *b)
{
	return agree_on(a, area, a, b) && agree_on(b, area, a, b);
}

/* An open page answers much faster than a hidden one loads, and knows its own writes first. But it hears of
 * ours late, so it is believed only when it says that nothing changed. */
bool vault_read(Vault *vault, Area area, const char *witness, const State *expected, State *into,
                GError **error)
{
	/* An origin is read once more when its tab leaves, and a page that is there by then spares a tool
	 * call the visit. */
	bool has_room = vault->max_pages > 1 && vault->pages.length < vault->max_pages &&
	                !g_queue_find_custom(&vault->pages, area.name, is_elsewhere);

	for (int tries = 1;; tries++) {
		g_autoptr(State) shown = state_new();
		bool witnessed =
			witness && dom_storage_ask(vault->targets, witness, area, WITNESS_TIMEOUT_MS, shown);

		if (witnessed && tries == 1 && !has_room && agree(area, shown, expected)) {
			STATE_FOR_EACH(entry, shown)
				state_put(into, entry);
			return true;
		}
		if (!read_hidden(vault, area, into, error))
			return false;
		if (!witnessed || tries == CATCH_UP_TRIES || agree(area, shown, into))
			return true;
		g_usleep((gulong)POLL_US * tries);
	}
}

static bool is_prompt(const State *removals, const State *puts)
{
	size_t bytes = 0;

	STATE_FOR_EACH(entry, puts)
		bytes += entry_size(entry);
	STATE_FOR_EACH(entry, removals)
		bytes += entry_size(entry);
	return bytes <= PROMPT_WRITE_BYTES && state_count(removals) + state_count(puts) <= PROMPT_WRITE_KEYS;
}

/* Waits until a second page sees what the first one wrote. */
static bool await_landing(Vault *vault, Area area, const State *removals, const State *puts,
                          const State *written, GError **error)
{
	Vault *other = vault_new(vault->cdp, vault->targets, vault->context, 1);
	Deadline deadline = deadline_in(LANDING_TIMEOUT_MS);
	g_autoptr(State) landed = state_new(), still = state_copy(written);
	bool done = false;

	/* The site may change the same keys meanwhile, so the first page is asked again too. */
	while (!done && try_read(other, area, landed, error)) {
		done = agree_on(removals, area, still, landed) && agree_on(puts, area, still, landed);
		if (!done && deadline_passed(deadline))
			problem_set(error, PROBLEM_INTERNAL, "the browser did not store the keys in time");
		if (!done && (deadline_passed(deadline) || !try_read(vault, area, still, error)))
			break;
	}
	vault_free(other);
	return done;
}

bool vault_write(Vault *vault, Area area, const State *removals, const State *puts, State *into,
                 GError **error)
{
	const char *session = go_to(vault, area, error);

	if (!session)
		return false;
	dom_storage_write(vault->cdp, session, area, removals, puts);
	return try_read(vault, area, into, error) &&
	       (is_prompt(removals, puts) || await_landing(vault, area, removals, puts, into, error));
}

bool vault_watches(const Vault *vault, Area area)
{
	for (const GList *link = vault->pages.head; link; link = link->next)
		if (state_has_scope(((const Page *)link->data)->watched, area))
			return true;
	return false;
}

static Page *any_page(Vault *vault)
{
	return bring_forward(vault, g_queue_peek_head(&vault->pages), NULL);
}

void vault_watch(Vault *vault, Area area)
{
	Page *page = vault_watches(vault, area) ? NULL : any_page(vault);

	if (page && databases_watch(vault->cdp, hidden_session(page->hidden), area))
		state_add_scope(page->watched, area);
	else if (page)
		close_first_page(vault);
}

bool vault_lacks_databases(Vault *vault, Area area, const char *witness)
{
	const Page *page = witness && !vault->pages.length ? NULL : any_page(vault);
	const char *session = page ? hidden_session(page->hidden) : witness;

	return session && databases_are_absent(vault->cdp, session, area);
}

bool vault_sync_databases(Vault *vault, Area area, const State *removals, const State *puts, gint64 max_bytes,
                          State *into, GError **error)
{
	const char *session = go_to(vault, area, error);

	if (session && databases_sync(vault->cdp, session, area, removals, puts, max_bytes, into, error))
		return true;
	/* That also ends whatever request of the script's is still waiting for its turn. */
	if (session)
		close_first_page(vault);
	return false;
}
