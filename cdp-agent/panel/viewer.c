#include "cdp-agent/panel/viewer.h"

#include "cdp-agent/guard/cards.h"
#include "cdp-agent/guard/holder.h"
#include "cdp-agent/panel/controls.h"

#define SURVEY_MS 200
#define SITES_MS 1000

typedef struct {
	const Venue *venue;
	Registry *registry;
	Link *link;
	Cdp *cdp; /* NULL while there is no browser */
	Cast *cast;
	GHashTable *told; /* the JSON last sent, by its member */
	Deadline survey_at, sites_at;
} Viewer;

/* Takes the value over. */
static void tell_if_new(Viewer *viewer, const char *member, json_object *value)
{
	g_autoptr(json_object) owned = value;
	const char *json = jsonc_span(value).data;

	if (g_strcmp0(json, g_hash_table_lookup(viewer->told, member)) == 0)
		return;
	g_hash_table_insert(viewer->told, (void *)member, g_strdup(json));
	link_send(viewer->link, jsonc_object(member, g_steal_pointer(&owned), NULL));
}

static void find_browser(Viewer *viewer)
{
	if (viewer->cdp && cdp_is_open(viewer->cdp))
		return;
	g_clear_pointer(&viewer->cast, cast_close);
	g_clear_pointer(&viewer->cdp, cdp_unref);
	viewer->cdp = pilot_connection(viewer->venue->annex->pilot);
}

static void survey(Viewer *viewer)
{
	const Annex *annex = viewer->venue->annex;
	json_object *sites = deadline_passed(viewer->sites_at) ? scene_sites(annex->work) : NULL;

	find_browser(viewer);
	if (viewer->cast) {
		g_autoptr(Session) session = scene_session_of_tab(viewer->registry, viewer->cast->tab);

		cast_tend(viewer->cast, session != NULL);
		tell_if_new(viewer, "view", scene_view(viewer->cast, session));
	}
	tell_if_new(viewer, "stages", scene_stages(viewer->registry, viewer->cdp));
	tell_if_new(viewer, "cards", cards_describe(usher_cards(annex->usher)));
	if (sites) {
		g_autofree char *trouble = annex->host->why_unsaved(annex->host);

		tell_if_new(viewer, "sites", sites);
		tell_if_new(viewer, "unsaved", jsonc_string(trouble ? trouble : ""));
		viewer->sites_at = deadline_in(SITES_MS);
	}
	viewer->survey_at = deadline_in(SURVEY_MS);
}

static gint64 count_in(Span message, const char *member)
{
	gint64 count = 0;

	json_count(json_get(message, member), &count);
	return count;
}

static bool is_true(Span message, const char *member)
{
	return span_is(json_get(message, member), "true");
}

/* With no tab, the pictures stop. */
static bool watch(Viewer *viewer, Span message, GError **error)
{
	g_autofree char *tab = json_dup(json_get(message, "tab"));

	g_clear_pointer(&viewer->cast, cast_close);
	if (tab && viewer->cdp)
		viewer->cast = cast_open(viewer->cdp, tab, viewer->link, count_in(message, "serial"));
	viewer->survey_at = 0;
	return true;
}

static bool acknowledge(Viewer *viewer, Span message, GError **error)
{
	if (viewer->cast && viewer->cast->serial == count_in(message, "serial"))
		cast_acknowledge(viewer->cast);
	return true;
}

static bool ping(Viewer *viewer, Span message, GError **error)
{
	link_send(viewer->link, jsonc_object("pong", json_object_new_boolean(true), NULL));
	return true;
}

static bool hold(Viewer *viewer, Span message, GError **error)
{
	Span stage = json_get(message, "stage");
	g_autoptr(Session) session = scene_session_named(viewer->registry, stage);

	if (!session && !json_is(stage, SCENE_BROWSER))
		return task_fail(error, "That session has ended.");
	holder_set(viewer->registry, session, is_true(message, "held") ? HOLDER_USER : HOLDER_AGENT);
	viewer->survey_at = 0;
	return true;
}

static bool answer(Viewer *viewer, Span message, GError **error)
{
	viewer->survey_at = 0;
	return cards_answer(usher_cards(viewer->venue->annex->usher), count_in(message, "card"),
	                    is_true(message, "yes")) ||
	       task_fail(error, "That question is no longer open.");
}

/* A person who has only the panel must not leave in the belief that their login is stored. */
static bool save(Viewer *viewer, Span message, GError **error)
{
	const Annex *annex = viewer->venue->annex;
	Host *host = annex->host;

	host->checkpoint(host, NULL);
	host->catch_up(host, host->ask_news(host));

	g_autofree char *trouble = host->why_unsaved(host);
	LOCKED(&annex->work->lock);

	viewer->sites_at = viewer->survey_at = 0;
	if (annex->work->ledger.read_only)
		return task_fail(error, "Nothing can be saved, because cdp-agent's token is read-only.");
	if (trouble)
		return task_fail(error, "Your login is not saved yet. Press Done again in a moment.");
	link_send(viewer->link, jsonc_object("saved", json_object_new_boolean(true), NULL));
	return true;
}

static bool finish(Viewer *viewer, Span message, GError **error)
{
	if (!viewer->venue->done)
		return task_fail(error, "This panel is not that of 'cdp-agent login'.");
	g_atomic_int_set(viewer->venue->done, true);
	return true;
}

static bool carry_out(Viewer *viewer, Span message, GError **error)
{
	static const struct {
		const char *name;
		bool (*run)(Viewer *viewer, Span message, GError **error);
	} commands[] = {
		{ "drawn", acknowledge }, { "watch", watch }, { "ping", ping },   { "hold", hold },
		{ "answer", answer },     { "save", save },   { "done", finish },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		if (json_is(json_get(message, "do"), commands[i].name))
			return commands[i].run(viewer, message, error);
	return controls_apply(viewer->registry, viewer->cast, message, error);
}

void viewer_serve(Link *link, void *data)
{
	const Venue *venue = data;
	g_autoptr(GHashTable) told = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	Viewer viewer = { venue, usher_registry(venue->annex->usher), link, .told = told };

	tell_if_new(&viewer, "hello",
	            jsonc_object("login", json_object_new_boolean(venue->done != NULL), NULL));
	for (;;) {
		g_autoptr(GBytes) message = NULL;
		g_autoptr(GError) error = NULL;

		if (deadline_passed(viewer.survey_at))
			survey(&viewer);
		if (!link_receive(link, viewer.survey_at, &message))
			break;
		if (message && !carry_out(&viewer, span_trim(span_of_bytes(message)), &error))
			link_send(link, jsonc_object("refused", jsonc_string(error->message), NULL));
	}
	g_clear_pointer(&viewer.cast, cast_close);
	g_clear_pointer(&viewer.cdp, cdp_unref);
}
