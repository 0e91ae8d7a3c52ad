#include "cdp-agent/hub/resident.h"

#include "cdp-agent/cdp/cdp.h"
#include "cdp-agent/cdp/dial.h"
#include "cdp-agent/guard/holder.h"
#include "cdp-agent/hub/courier.h"
#include "cdp-agent/hub/order.h"
#include "cdp-agent/hub/usher.h"
#include "cdp-agent/sync/report.h"
#include "cdp-agent/sync/workfiles.h"
#include "common/command.h"
#include "common/lock.h"

#define REQUEST_TIMEOUT_MS 10000
#define BROWSER_POLL_US 50000

/* The last commit rides out a restart of the service. */
#define LAST_COMMIT_MS 5000
#define LAST_COMMIT_POLL_US 500000

struct Resident {
	Host host;
	bool on_demand, no_logins;
	Usher *usher;
	Workdir *dir;
	Work *work;
	Client *client;
	Pilot *pilot;
	Door *door;
	Annex annex;
	int stopping; /* atomic */

	/* The pilot starts before the courier and ends after it. */
	GMutex courier_lock;
	Courier *courier;
};

static void on_changes(void *data)
{
	Resident *resident = data;
	LOCKED(&resident->courier_lock);

	g_atomic_int_inc(&resident->host.revision);
	if (resident->courier)
		courier_nudge(resident->courier);
}

static void on_news(void *data)
{
	Resident *resident = data;

	g_atomic_int_inc(&resident->host.revision);
	pilot_nudge(resident->pilot);
}

char *resident_cdp_url(const Resident *resident)
{
	char *url = g_uri_to_string(pilot_address(resident->pilot));

	/* Clients add /json/version to it. */
	if (g_str_has_suffix(url, "/"))
		url[strlen(url) - 1] = '\0';
	return url;
}

static const char *host_name(GUri *uri)
{
	return g_str_equal(g_uri_get_host(uri), "localhost") ? "127.0.0.1" : g_uri_get_host(uri);
}

static bool check_browser(const Resident *resident, const Order *order, GError **error)
{
	GUri *ours = pilot_address(resident->pilot);
	g_autoptr(GUri) theirs = order->cdp ? dial_parse(order->cdp, NULL) : NULL;
	g_autofree char *where = ours ? http_describe(ours) : NULL;

	/* A client that would start a browser of its own gets that of `run`, but no other client's user's. */
	if (order->cdp ? ours && theirs && g_str_equal(host_name(theirs), host_name(ours)) &&
	                         g_uri_get_port(theirs) == g_uri_get_port(ours)
	               : !(ours && resident->on_demand && order->type == ORDER_JOIN))
		return true;
	return problem_set(error, PROBLEM_FORBIDDEN,
	                   "the cdp-agent in %s serves another browser, %s; check --cdp and --dir",
	                   resident->dir->path, where ? where : "one that it started");
}

static bool step(Resident *resident, const Order *order, Outcome *outcome, GError **error)
{
	for (Deadline deadline = deadline_in(order->wait_ms);; g_usleep(BROWSER_POLL_US)) {
		g_autoptr(GError) failure = NULL;
		bool last = deadline_passed(deadline) || g_atomic_int_get(&resident->stopping);

		if (pilot_step(resident->pilot, NULL, order->type == ORDER_HEAL ? REACH_ACTIVE : REACH_OPEN,
		               outcome, &failure))
			return true;
		if (last || !g_error_matches(failure, CDP_ERROR, CDP_ERROR_AWAY)) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return false;
		}
	}
}

static json_object *carry_out(Resident *resident, const Order *order, GError **error)
{
	Work *work = resident->work;
	Outcome outcome = { .notes = work->notes };
	bool is_step = order->type >= ORDER_HEAL;

	if (order->panel.wanted && !annex_open(&resident->annex, &order->panel, error))
		return NULL;
	if (order->type == ORDER_TAKE_OVER || order->type == ORDER_HAND_BACK)
		holder_set(usher_registry(resident->usher), NULL,
		           order->type == ORDER_TAKE_OVER ? HOLDER_USER : HOLDER_AGENT);
	if (resident->courier && order->type == ORDER_HEAL)
		courier_await(resident->courier, courier_ask(resident->courier));
	if (is_step && !(check_browser(resident, order, error) && step(resident, order, &outcome, error)))
		return NULL;
	if (resident->courier && order->type >= ORDER_EXPORT)
		courier_await(resident->courier, courier_ask(resident->courier));

	LOCKED(&work->lock);

	/* What has been committed must not lie about to be committed again. */
	if (order->type == ORDER_FINAL && !resident->client && !resident->no_logins &&
	    !workfiles_finish(resident->dir, work, error))
		return NULL;
	return is_step ? report_step(work, &outcome) : report_status(work);
}

static void describe(Resident *resident, json_object *report)
{
	g_autofree char *url =
		pilot_address(resident->pilot) ? http_describe(pilot_address(resident->pilot)) : NULL;
	g_autofree char *trouble = resident->courier ? courier_trouble(resident->courier) : NULL;

	json_object_object_add(report, "resident", json_object_new_boolean(true));
	json_object_object_add(report, "commits", json_object_new_boolean(resident->client != NULL));
	json_object_object_add(report, "pid", json_object_new_int(getpid()));
	if (url)
		json_object_object_add(report, "cdp_url", jsonc_string(url));
	json_object_object_add(report, "holder",
	                       jsonc_string(holder_names[holder_of(usher_registry(resident->usher), NULL)]));
	pilot_describe(resident->pilot, report);
	if (trouble)
		json_object_object_add(report, "service_error", jsonc_string(trouble));
}

static bool check_terms(Resident *resident, const Terms *terms, GError **error)
{
	LOCKED(&resident->work->lock);

	if (resident->no_logins && (terms->wants_service || terms->owner.names[OWNER_USER]))
		return problem_set(error, PROBLEM_FORBIDDEN,
		                   "the cdp-agent in %s was started for no user; give another --dir",
		                   resident->dir->path);
	return workfiles_check_owner(resident->dir, resident->work, &terms->owner, error);
}

/* A new client may bring a token that works. It starts another hub once this one has gone, and that sends
 * what is unsent. */
static bool makes_way(Resident *resident)
{
	g_autofree char *trouble =
		resident->on_demand && resident->courier ? courier_trouble(resident->courier) : NULL;

	return trouble && usher_close_if_left(resident->usher);
}

static void serve(Line *line, void *data)
{
	Resident *resident = data;
	Span request = line_read(line, deadline_in(REQUEST_TIMEOUT_MS));
	g_autoptr(GError) error = NULL;
	json_object *report = NULL;
	Order order = { 0 };

	if (!request.data)
		return;
	if (order_parse(request, &order, &error) && order.type != ORDER_JOIN)
		report = carry_out(resident, &order, &error);
	else if (!error && check_browser(resident, &order, &error) &&
	         check_terms(resident, &order.terms, &error) && !makes_way(resident))
		usher_serve(resident->usher, line, &order.terms,
		            !resident->no_logins || !resident->host.launched);
	if (report)
		describe(resident, report);
	if (report && order.type == ORDER_STATUS)
		annex_describe(&resident->annex, order.tell_token, report);
	if (report || error)
		order_answer(line, report, error);
	order_clear(&order);
}

static Cdp *host_connect(Host *host, GError **error)
{
	return pilot_connect(((Resident *)host)->pilot, error);
}

static char *host_open_context(Host *host, bool synced, const Warden *warden, GError **error)
{
	g_autoptr(json_object) params = jsonc_object("proxyServer", jsonc_string(warden->proxy),
	                                             "proxyBypassList", jsonc_string(warden->bypass), NULL);

	return pilot_open_context(((Resident *)host)->pilot, synced, params, error);
}

static void host_follow(Host *host, const char *context, bool synced)
{
	pilot_follow(((Resident *)host)->pilot, context, synced);
}

static guint64 host_ask_news(Host *host)
{
	Resident *resident = (Resident *)host;

	return resident->courier ? courier_ask(resident->courier) : 0;
}

static void host_catch_up(Host *host, guint64 ticket)
{
	Resident *resident = (Resident *)host;

	if (resident->courier)
		courier_await(resident->courier, ticket);
	if (!resident->no_logins)
		pilot_catch_up(resident->pilot);
}

static void host_checkpoint(Host *host, const char *only)
{
	Resident *resident = (Resident *)host;
	Outcome outcome = { 0 };

	if (!resident->no_logins && pilot_step(resident->pilot, only, REACH_OPEN, &outcome, NULL) &&
	    outcome.changes && resident->courier)
		courier_await(resident->courier, courier_ask(resident->courier));
}

static void host_checkpoint_soon(Host *host)
{
	if (!((Resident *)host)->no_logins)
		pilot_nudge(((Resident *)host)->pilot);
}

static char *host_why_unsaved(Host *host)
{
	Resident *resident = (Resident *)host;
	g_autofree char *trouble = resident->courier ? courier_trouble(resident->courier) : NULL;

	if (!trouble)
		return NULL;

	LOCKED(&resident->work->lock);

	return report_unsent(resident->work) ? g_steal_pointer(&trouble) : NULL;
}

static bool host_has_browser(Host *host)
{
	return pilot_has_browser(((Resident *)host)->pilot);
}

Annex *resident_annex(Resident *resident)
{
	return &resident->annex;
}

static void host_read_logins(Host *host, void (*read)(const State *logins, void *data), void *data)
{
	Work *work = ((Resident *)host)->work;
	LOCKED(&work->lock);

	read(work->ledger.state, data);
}

bool resident_close_if_deserted(Resident *resident)
{
	return usher_close_if_deserted(resident->usher);
}

static bool is_outage(const GError *error)
{
	return g_error_matches(error, PROBLEM, PROBLEM_SERVICE_UNAVAILABLE) ||
	       g_error_matches(error, PROBLEM, PROBLEM_DATABASE_UNAVAILABLE);
}

/* With files to work from, an outage need not hold the task up. */
static bool take_first_snapshot(Resident *resident, GError **error)
{
	g_autoptr(GError) failure = NULL;

	if (uplink_exchange(resident->work, client_service(resident->client), &(bool){ false }, &failure) ||
	    (is_outage(failure) && workfiles_exist(resident->dir))) {
		resident->work->unsaved |=
			workdir_has(resident->dir, BASE_FILE) || workdir_has(resident->dir, FINAL_FILE);
		return work_save(resident->work, error) && workfiles_remove_others(resident->dir, error);
	}
	g_propagate_error(error, g_steal_pointer(&failure));
	return false;
}

Resident *resident_start(Workdir *dir, Work *work, Client *client, PilotOptions options,
                         const PanelMaker *panel_maker, GError **error)
{
	g_autofree Resident *resident = g_new(Resident, 1);

	*resident = (Resident){
		.host = { host_connect, host_open_context, host_follow, host_ask_news, host_catch_up,
		          host_checkpoint, host_checkpoint_soon, host_why_unsaved, host_has_browser,
		          host_read_logins,
		          .confines_webrtc = options.launch && options.launch->confines_webrtc,
		          .launched = options.launch != NULL,
		          .unseen = options.launch && options.launch->piped && !options.launch->headed },
		.on_demand = options.on_demand,
		.no_logins = options.no_logins,
		.dir = dir,
		.work = work,
		.client = client
	};
	options.on_changes = on_changes;
	options.data = resident;
	if (client && !take_first_snapshot(resident, error))
		return NULL;
	resident->pilot = pilot_start(work, &options, error);
	if (!resident->pilot)
		return NULL;
	resident->host.address = pilot_address(resident->pilot);
	if (client) {
		LOCKED(&resident->courier_lock);

		resident->courier = courier_start(work, client, on_news, resident);
		courier_nudge(resident->courier);
	}
	resident->usher = usher_new(&resident->host, dir->path);
	resident->annex =
		(Annex){ panel_maker, &resident->host, resident->usher, resident->pilot, .work = work };
	resident->door = door_open(dir, serve, resident, error);
	if (resident->door)
		return g_steal_pointer(&resident);
	resident_stop(g_steal_pointer(&resident), NULL);
	return NULL;
}

static bool commit_last(Resident *resident, GError **error)
{
	for (Deadline deadline = deadline_in(LAST_COMMIT_MS); report_unsent(resident->work);
	     g_usleep(LAST_COMMIT_POLL_US)) {
		g_autoptr(GError) failure = NULL;

		uplink_exchange(resident->work, client_service(resident->client), &(bool){ false }, &failure);
		if (!report_unsent(resident->work))
			break;
		if (failure && (!is_outage(failure) || deadline_passed(deadline))) {
			g_propagate_prefixed_error(
				error, g_steal_pointer(&failure),
				"the last changes are not stored, and wait for 'cdp-agent commit --dir %s': ",
				resident->dir->path);
			return false;
		}
	}
	return true;
}

bool resident_stop(Resident *resident, GError **error)
{
	G_GNUC_UNUSED g_autofree Resident *owned = resident;

	g_atomic_int_set(&resident->stopping, true);
	g_clear_pointer(&resident->door, door_close);
	annex_close(&resident->annex);
	usher_free(resident->usher);
	g_mutex_lock(&resident->courier_lock);
	g_clear_pointer(&resident->courier, courier_stop);
	g_mutex_unlock(&resident->courier_lock);
	pilot_stop(resident->pilot);
	if (!resident->client)
		return resident->no_logins || workfiles_finish(resident->dir, resident->work, error);
	return commit_last(resident, error) && work_save(resident->work, error);
}
