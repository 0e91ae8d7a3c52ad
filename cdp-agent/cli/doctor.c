/* Tries each thing that a run depends on, and changes nothing. */
#include "cdp-agent/cli/commands.h"

#include "cdp-agent/hub/order.h"
#include "cdp-agent/sync/chromium.h"
#include "cdp-agent/sync/report.h"
#include "cdp-agent/sync/workfiles.h"

#include <stdio.h>
#include <sys/stat.h>

/* What one check learns for the next. */
typedef struct {
	const Settings *settings;
	Owner owner;
	Buffer resident; /* its status */
} Visit;

/* Each returns what it found, or fails. */

static char *check_service(Visit *visit, GError **error)
{
	const Settings *settings = visit->settings;
	g_autoptr(Snapshot) snapshot = NULL;

	if (!settings->url)
		return g_strdup("no --url, so only commands that work from staged files can be used");

	g_autoptr(Client) client = settings_owner(settings, TOKEN_ANY, &visit->owner, error)
	                                   ? settings_client(settings, TOKEN_ANY, &visit->owner, error)
	                                   : NULL;

	if (!client || !client_service(client)->snapshot(client_service(client), NULL, &snapshot, error))
		return NULL;
	owner_fill(&visit->owner, &snapshot->stamp.owner);
	return g_strdup_printf("the token is accepted; user %s has %zu entries at version %" G_GINT64_FORMAT,
	                       visit->owner.names[OWNER_USER], state_count(snapshot->state),
	                       snapshot->stamp.version);
}

static char *check_folder(Visit *visit, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(Workdir) dir = workdir_open(visit->settings->dir, false, &failure);
	g_auto(Line) line = LINE_NONE;
	struct stat status;

	if (!dir && !g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_NOENT)) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return NULL;
	}
	if (!dir || !workfiles_exist(dir)) {
		if (visit->settings->url)
			return g_strdup_printf("%s has no work files yet", visit->settings->dir);
		problem_set(error, PROBLEM_NOT_FOUND,
		            "%s has no work files; run 'cdp-agent stage' first, or give --url",
		            visit->settings->dir);
		return NULL;
	}
	if (fstat(dir->fd, &status) == 0 && (status.st_mode & 077)) {
		problem_set(error, PROBLEM_FORBIDDEN, "other users can open %s; give it mode 0700",
		            dir->path);
		return NULL;
	}

	g_autoptr(Work) work = workfiles_load(dir, error);

	if (!work || !workfiles_check_owner(dir, work, &visit->owner, error) ||
	    (door_knock(dir, &line) &&
	     !order_send(&line, &(Order){ .type = ORDER_STATUS }, &visit->resident, error)))
		return NULL;
	return g_strdup_printf("%s is based on version %" G_GINT64_FORMAT
	                       ", with %zu changes not yet committed",
	                       dir->path, work->ledger.stamp.version, report_unsent(work));
}

static char *check_resident(Visit *visit, GError **error)
{
	Span status = buffer_span(&visit->resident);
	g_autofree char *trouble = json_dup(json_get(status, "service_error"));

	if (!status.len)
		return g_strdup("none, so each command works by itself");
	if (trouble)
		problem_set(error, PROBLEM_INTERNAL, "'cdp-agent run' cannot commit: %s", trouble);
	return trouble ? NULL : g_strdup("'cdp-agent run' answers");
}

static char *check_browser(Visit *visit, GError **error)
{
	Settings settings = *visit->settings;
	g_autofree char *served = json_dup(json_get(buffer_span(&visit->resident), "cdp_url"));

	settings.cdp = settings.cdp ? settings.cdp : served;

	g_autoptr(GUri) address = settings_cdp(&settings, error);
	g_autoptr(Chromium) chromium =
		address ? chromium_connect(address, (ChromiumOptions){ 0 }, error) : NULL;
	g_autoptr(State) none = state_new(), cookies = state_new(), keys = state_new();
	Browser *browser = chromium ? chromium_browser(chromium) : NULL;

	/* A page of a name that no site can have shows that storage can be reached. */
	if (!browser || !browser->fingerprint(browser, &(Fingerprint){ 0 }, error) ||
	    !browser->read(browser, CONTEXT_DEFAULT, AREA_JAR, none, cookies, error) ||
	    !browser->read(browser, CONTEXT_DEFAULT,
	                   (Area){ KIND_LOCAL_STORAGE, "https://cdp-agent.invalid" }, none, keys, error))
		return NULL;
	return g_strdup_printf("its cookies (%zu) and its storage can be reached", state_count(cookies));
}

static const struct {
	const char *name;
	char *(*check)(Visit *visit, GError **error);
} checks[] = {
	{ "service", check_service },
	{ "folder", check_folder },
	{ "resident", check_resident },
	{ "browser", check_browser },
};

bool command_doctor(void *data, GError **error)
{
	Settings *settings = data;
	Visit visit = { .settings = settings };
	g_autoptr(json_object) results = json_object_new_array();

	for (size_t i = 0; i < G_N_ELEMENTS(checks); i++) {
		g_autoptr(GError) failure = NULL;
		g_autofree char *found = checks[i].check(&visit, &failure);
		const char *detail = found ? found : failure->message;

		settings->call.exit_status |= !found;
		json_object_array_add(results, jsonc_object("name", jsonc_string(checks[i].name), "ok",
		                                            json_object_new_boolean(found != NULL), "detail",
		                                            jsonc_string(detail), NULL));
		if (!settings->call.json)
			printf("%-6s %-8s %s\n", found ? "ok" : "FAILED", checks[i].name, detail);
	}
	if (settings->call.json)
		jsonc_print(jsonc_object("ok", json_object_new_boolean(!settings->call.exit_status), "checks",
		                         g_steal_pointer(&results), NULL));
	owner_clear(&visit.owner);
	buffer_clear(&visit.resident);
	return true;
}
