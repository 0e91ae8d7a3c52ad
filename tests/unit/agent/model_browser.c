#include "tests/unit/agent/model_browser.h"

static bool pause_for(ModelBrowser *model, GError **error)
{
	return !model->interlude || model->interlude(model) ||
	       problem_set(error, PROBLEM_INTERNAL, "the call was cut short");
}

static bool get_fingerprint(Browser *browser, Fingerprint *fingerprint, GError **error)
{
	ModelBrowser *model = (ModelBrowser *)browser;

	*fingerprint = (Fingerprint){ 0 };
	g_snprintf(fingerprint->instance, sizeof fingerprint->instance, "%u", model->instance);
	g_snprintf(fingerprint->cookies, sizeof fingerprint->cookies, "%u", model->network_service);
	return pause_for(model, error);
}

static GStrv list_contexts(Browser *browser, GError **error)
{
	return g_strdupv((char *[]){ "", NULL });
}

static bool carries(Browser *browser, const char *context, Kind kind)
{
	return kind == KIND_COOKIES || kind == KIND_LOCAL_STORAGE;
}

static void survey(Browser *browser, const char *context, Reach reach, State *areas)
{
	if (reach == REACH_NONE)
		return;
	STATE_FOR_EACH_SCOPE(area, ((ModelBrowser *)browser)->visited)
		state_add_scope(areas, *area);
}

static GPtrArray *take_news(Browser *browser, const char *context)
{
	return g_steal_pointer(&((ModelBrowser *)browser)->news);
}

static bool read_area(Browser *browser, const char *context, Area area, const State *expected, State *into,
                      GError **error)
{
	ModelBrowser *model = (ModelBrowser *)browser;

	if (!pause_for(model, error))
		return false;
	STATE_FOR_EACH_IN(entry, model->contents, area)
		state_put(into, &(Entry){ entry->scope, entry->name, entry->value, 0 });
	return pause_for(model, error);
}

static bool write_area(Browser *browser, const char *context, Area area, const State *removals,
                       const State *puts, State *into, GError **error)
{
	ModelBrowser *model = (ModelBrowser *)browser;

	if (!pause_for(model, error))
		return false;
	STATE_FOR_EACH(entry, removals)
		state_remove(model->contents, entry);
	STATE_FOR_EACH(entry, puts)
		state_put(model->contents, entry);

	bool read = read_area(browser, context, area, NULL, into, error);

	if (model->after_write)
		model->after_write(model, puts);
	return read;
}

void model_browser_init(ModelBrowser *model)
{
	*model = (ModelBrowser){ .browser = { .fingerprint = get_fingerprint,
		                              .contexts = list_contexts,
		                              .carries = carries,
		                              .survey = survey,
		                              .news = take_news,
		                              .read = read_area,
		                              .write = write_area },
		                 .contents = state_new(),
		                 .disk = state_new(),
		                 .visited = state_new() };
}

void model_browser_clear(ModelBrowser *model)
{
	state_free(model->contents);
	state_free(model->disk);
	state_free(model->visited);
	g_clear_pointer(&model->news, g_ptr_array_unref);
}

void model_browser_ask(ModelBrowser *model, const char *origin)
{
	PageEvent event = { .move = PAGE_ASKED, .tab = "tab", .origin = (char *)origin };

	if (!model->news)
		model->news = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(model->news, g_memdup2(&event, sizeof event));
}

void model_browser_flush(ModelBrowser *model)
{
	state_replace(&model->disk, state_copy(model->contents));
}

void model_browser_restart(ModelBrowser *model, bool keep_profile)
{
	if (!keep_profile)
		state_replace(&model->disk, state_new());
	state_replace(&model->contents, state_copy(model->disk));
	state_replace(&model->visited, state_new());
	model->instance++;
}

void model_browser_lose_cookies(ModelBrowser *model)
{
	STATE_FOR_EACH_IN(cookie, model->contents, AREA_JAR)
		state_remove(model->contents, cookie);
	model->network_service++;
}
