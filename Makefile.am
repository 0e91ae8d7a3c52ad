AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) $(BASE_CFLAGS) $(SERVICE_CFLAGS) $(AGENT_CFLAGS)
AM_CFLAGS = $(PROJECT_CFLAGS) $(HARDENING_CFLAGS)
AM_LDFLAGS = $(HARDENING_LDFLAGS)
ARFLAGS = cr

# All programs are built into bin/, since cdp-agent/ is a folder of objects.
bin_PROGRAMS =
CLEANFILES =
EXTRA_DIST = autogen.sh build-aux/embed scripts/authstate-local.in $(migrations)

embed = $(AM_V_GEN)$(SHELL) $(srcdir)/build-aux/embed

# What both programs share.

noinst_LIBRARIES = libauthstate.a
libauthstate_a_SOURCES = \
	common/clock.h \
	common/command.c common/command.h \
	common/embedded.h \
	common/file.c common/file.h \
	common/jsonc.c common/jsonc.h \
	common/lock.h \
	lib/api.h \
	lib/buffer.c lib/buffer.h \
	lib/commit.c lib/commit.h \
	lib/export.c lib/export.h \
	lib/history.c lib/history.h \
	lib/host.c lib/host.h \
	lib/json.c lib/json.h \
	lib/key.c lib/key.h \
	lib/kind.c lib/kind.h \
	lib/merge.c lib/merge.h \
	lib/owner.c lib/owner.h \
	lib/problem.c lib/problem.h \
	lib/reader.c lib/reader.h \
	lib/shape.c lib/shape.h \
	lib/sites.c lib/sites.h \
	lib/span.h \
	lib/state.c lib/state.h

# The service.

migrations = $(srcdir)/sql/001_logins.sql
service_libs = libservice.a libauthstate.a $(SERVICE_LIBS) $(BASE_LIBS)

if SERVICE
noinst_LIBRARIES += libservice.a
libservice_a_SOURCES = \
	fcgi/access.c fcgi/access.h \
	fcgi/base64.c fcgi/base64.h \
	fcgi/commands.c \
	fcgi/connection.c fcgi/connection.h \
	fcgi/db.c fcgi/db.h \
	fcgi/delta.c fcgi/delta.h \
	fcgi/forecast.c fcgi/forecast.h \
	fcgi/internal_token.c fcgi/internal_token.h \
	fcgi/key_file.c fcgi/key_file.h \
	fcgi/keyring.c fcgi/keyring.h \
	fcgi/listener.c fcgi/listener.h \
	fcgi/metrics.c fcgi/metrics.h \
	fcgi/migrate.c fcgi/migrate.h \
	fcgi/patch.c fcgi/patch.h \
	fcgi/profile.c fcgi/profile.h \
	fcgi/reply.c fcgi/reply.h \
	fcgi/request.c fcgi/request.h \
	fcgi/request_log.c fcgi/request_log.h \
	fcgi/route_clear.c \
	fcgi/route_commit.c \
	fcgi/route_health.c \
	fcgi/route_metrics.c \
	fcgi/route_profiles.c \
	fcgi/route_snapshot.c \
	fcgi/route_tokens.c \
	fcgi/router.c fcgi/router.h \
	fcgi/routes.h \
	fcgi/row.c fcgi/row.h \
	fcgi/run_token.c fcgi/run_token.h \
	fcgi/seal.c fcgi/seal.h \
	fcgi/settings.h \
	fcgi/statements.c fcgi/statements.h \
	fcgi/store.c fcgi/store.h \
	fcgi/supervisor.c fcgi/supervisor.h \
	fcgi/sweep.c fcgi/sweep.h \
	fcgi/table.c fcgi/table.h \
	fcgi/upkeep.h \
	fcgi/upkeep_check.c \
	fcgi/upkeep_prune.c \
	fcgi/upkeep_rotate.c \
	fcgi/wire.c fcgi/wire.h \
	fcgi/worker.c fcgi/worker.h
nodist_libservice_a_SOURCES = migrations.c

bin_PROGRAMS += bin/authstated
bin_authstated_SOURCES = fcgi/main.c
bin_authstated_LDADD = $(service_libs)

nginxdir = $(pkgdatadir)/nginx
dist_nginx_DATA = \
	nginx/authstate-fastcgi.conf \
	nginx/authstate-gate.conf \
	nginx/authstate-http.conf \
	nginx/authstate-locations.conf \
	nginx/authstate-only.conf \
	nginx/authstate-ops.conf \
	nginx/example-server.conf

migrations.c: $(migrations) $(srcdir)/build-aux/embed
	$(embed) migrations $(migrations) >$@.new && mv $@.new $@

# One copy of authstate-local uses the build tree, and the installed one uses what is installed.
noinst_SCRIPTS = bin/authstate-local
bin/authstate-local: $(srcdir)/scripts/authstate-local.in Makefile
	@$(MKDIR_P) bin
	$(AM_V_GEN)$(SED) 's|@AUTHSTATED[@]|$(abs_builddir)/bin/authstated|; s|@NGINX_FILES[@]|$(abs_srcdir)/nginx|' \
		$(srcdir)/scripts/authstate-local.in >$@.new && chmod 755 $@.new && mv $@.new $@

install-exec-local:
	$(MKDIR_P) "$(DESTDIR)$(bindir)"
	$(SED) 's|@AUTHSTATED[@]|$(bindir)/authstated|; s|@NGINX_FILES[@]|$(nginxdir)|' \
		$(srcdir)/scripts/authstate-local.in >"$(DESTDIR)$(bindir)/authstate-local"
	chmod 755 "$(DESTDIR)$(bindir)/authstate-local"

uninstall-local:
	rm -f "$(DESTDIR)$(bindir)/authstate-local"

CLEANFILES += migrations.c bin/authstate-local
endif

# The agent.

agent_libs = libagent.a libauthstate.a $(AGENT_LIBS) $(BASE_LIBS)
agent_scripts = \
	$(srcdir)/cdp-agent/cdp/keeper.sh \
	$(srcdir)/cdp-agent/cli/install_guide.md \
	$(srcdir)/cdp-agent/guard/no_webrtc.js \
	$(srcdir)/cdp-agent/guard/watch.js \
	$(srcdir)/cdp-agent/session/actions.js \
	$(srcdir)/cdp-agent/session/challenge.js \
	$(srcdir)/cdp-agent/session/invoke.js \
	$(srcdir)/cdp-agent/session/kit.js \
	$(srcdir)/cdp-agent/session/outline.js \
	$(srcdir)/cdp-agent/session/roles.js \
	$(srcdir)/cdp-agent/sync/clone_codec.js \
	$(srcdir)/cdp-agent/sync/databases.js \
	$(srcdir)/cdp-agent/sync/preload.js \
	$(srcdir)/cdp-agent/tools/present.js
panel_files = \
	$(srcdir)/cdp-agent/panel/page/base.css \
	$(srcdir)/cdp-agent/panel/page/dialog.js \
	$(srcdir)/cdp-agent/panel/page/dom.js \
	$(srcdir)/cdp-agent/panel/page/icon.svg \
	$(srcdir)/cdp-agent/panel/page/index.html \
	$(srcdir)/cdp-agent/panel/page/keyboard.js \
	$(srcdir)/cdp-agent/panel/page/link.js \
	$(srcdir)/cdp-agent/panel/page/lists.js \
	$(srcdir)/cdp-agent/panel/page/main.js \
	$(srcdir)/cdp-agent/panel/page/panel.css \
	$(srcdir)/cdp-agent/panel/page/picture.js \
	$(srcdir)/cdp-agent/panel/page/pointer.js \
	$(srcdir)/cdp-agent/panel/page/stage.js
EXTRA_DIST += $(agent_scripts) $(panel_files)

if AGENT
noinst_LIBRARIES += libagent.a
libagent_a_SOURCES = \
	cdp-agent/cdp/cdp.c cdp-agent/cdp/cdp.h \
	cdp-agent/cdp/dial.c cdp-agent/cdp/dial.h \
	cdp-agent/cdp/gate.c cdp-agent/cdp/gate.h \
	cdp-agent/cdp/hidden.c cdp-agent/cdp/hidden.h \
	cdp-agent/cdp/http.c cdp-agent/cdp/http.h \
	cdp-agent/cdp/io.c cdp-agent/cdp/io.h \
	cdp-agent/cdp/launch.c cdp-agent/cdp/launch.h \
	cdp-agent/cdp/pipe.c cdp-agent/cdp/pipe.h \
	cdp-agent/cdp/script.c cdp-agent/cdp/script.h \
	cdp-agent/cdp/targets.c cdp-agent/cdp/targets.h \
	cdp-agent/cli/child.c cdp-agent/cli/child.h \
	cdp-agent/cli/commands.c cdp-agent/cli/commands.h \
	cdp-agent/cli/desk.c cdp-agent/cli/desk.h \
	cdp-agent/cli/doctor.c \
	cdp-agent/cli/dump.c \
	cdp-agent/cli/guards.c cdp-agent/cli/guards.h \
	cdp-agent/cli/hook.c \
	cdp-agent/cli/import.c \
	cdp-agent/cli/install.c \
	cdp-agent/cli/install_json.c \
	cdp-agent/cli/install_plan.c cdp-agent/cli/install_plan.h \
	cdp-agent/cli/install_syntax.h \
	cdp-agent/cli/install_toml.c \
	cdp-agent/cli/login.c \
	cdp-agent/cli/ls.c cdp-agent/cli/ls.h \
	cdp-agent/cli/manager.c \
	cdp-agent/cli/mcp.c \
	cdp-agent/cli/remarks.c cdp-agent/cli/remarks.h \
	cdp-agent/cli/run.c cdp-agent/cli/run.h \
	cdp-agent/cli/settings.c cdp-agent/cli/settings.h \
	cdp-agent/cli/steps.c cdp-agent/cli/steps.h \
	cdp-agent/formats/dialects.c cdp-agent/formats/dialects.h \
	cdp-agent/formats/draft.c cdp-agent/formats/draft.h \
	cdp-agent/formats/formats.c cdp-agent/formats/formats.h \
	cdp-agent/formats/native.c cdp-agent/formats/native.h \
	cdp-agent/formats/netscape.c cdp-agent/formats/netscape.h \
	cdp-agent/formats/playwright.c cdp-agent/formats/playwright.h \
	cdp-agent/formats/transfer.c cdp-agent/formats/transfer.h \
	cdp-agent/guard/address.c cdp-agent/guard/address.h \
	cdp-agent/guard/allowlist.c cdp-agent/guard/allowlist.h \
	cdp-agent/guard/approvals.c cdp-agent/guard/approvals.h \
	cdp-agent/guard/caller.h \
	cdp-agent/guard/cards.c cdp-agent/guard/cards.h \
	cdp-agent/guard/challenge.c cdp-agent/guard/challenge.h \
	cdp-agent/guard/conceal.c cdp-agent/guard/conceal.h \
	cdp-agent/guard/consent.c cdp-agent/guard/consent.h \
	cdp-agent/guard/egress.c cdp-agent/guard/egress.h \
	cdp-agent/guard/fields.c cdp-agent/guard/fields.h \
	cdp-agent/guard/holder.c cdp-agent/guard/holder.h \
	cdp-agent/guard/mask.c cdp-agent/guard/mask.h \
	cdp-agent/guard/rules.c cdp-agent/guard/rules.h \
	cdp-agent/guard/screen.c cdp-agent/guard/screen.h \
	cdp-agent/guard/secrets.c cdp-agent/guard/secrets.h \
	cdp-agent/guard/sentry.c cdp-agent/guard/sentry.h \
	cdp-agent/guard/sluice.c cdp-agent/guard/sluice.h \
	cdp-agent/guard/tokens.c cdp-agent/guard/tokens.h \
	cdp-agent/guard/watch.c cdp-agent/guard/watch.h \
	cdp-agent/hub/annex.c cdp-agent/hub/annex.h \
	cdp-agent/hub/courier.c cdp-agent/hub/courier.h \
	cdp-agent/hub/door.c cdp-agent/hub/door.h \
	cdp-agent/hub/order.c cdp-agent/hub/order.h \
	cdp-agent/hub/pilot.c cdp-agent/hub/pilot.h \
	cdp-agent/hub/resident.c cdp-agent/hub/resident.h \
	cdp-agent/hub/usher.c cdp-agent/hub/usher.h \
	cdp-agent/mcp/relay.c cdp-agent/mcp/relay.h \
	cdp-agent/mcp/rpc.c cdp-agent/mcp/rpc.h \
	cdp-agent/mcp/server.c cdp-agent/mcp/server.h \
	cdp-agent/panel/access.c cdp-agent/panel/access.h \
	cdp-agent/panel/cast.c cdp-agent/panel/cast.h \
	cdp-agent/panel/controls.c cdp-agent/panel/controls.h \
	cdp-agent/panel/link.c cdp-agent/panel/link.h \
	cdp-agent/panel/meter.c cdp-agent/panel/meter.h \
	cdp-agent/panel/panel.c cdp-agent/panel/panel.h \
	cdp-agent/panel/scene.c cdp-agent/panel/scene.h \
	cdp-agent/panel/viewer.c cdp-agent/panel/viewer.h \
	cdp-agent/session/conversation.c cdp-agent/session/conversation.h \
	cdp-agent/session/downloads.c cdp-agent/session/downloads.h \
	cdp-agent/session/element.c cdp-agent/session/element.h \
	cdp-agent/session/frame.c cdp-agent/session/frame.h \
	cdp-agent/session/host.h \
	cdp-agent/session/input.c cdp-agent/session/input.h \
	cdp-agent/session/page.c cdp-agent/session/page.h \
	cdp-agent/session/page_events.c \
	cdp-agent/session/session.c cdp-agent/session/session.h \
	cdp-agent/session/task.c cdp-agent/session/task.h \
	cdp-agent/session/warden.h \
	cdp-agent/session/workspace.c cdp-agent/session/workspace.h \
	cdp-agent/sync/alias.c cdp-agent/sync/alias.h \
	cdp-agent/sync/browser.h \
	cdp-agent/sync/chromium.c cdp-agent/sync/chromium.h \
	cdp-agent/sync/client.c cdp-agent/sync/client.h \
	cdp-agent/sync/cookie.c cdp-agent/sync/cookie.h \
	cdp-agent/sync/databases.c cdp-agent/sync/databases.h \
	cdp-agent/sync/dom_storage.c cdp-agent/sync/dom_storage.h \
	cdp-agent/sync/echo.c cdp-agent/sync/echo.h \
	cdp-agent/sync/engine.c cdp-agent/sync/engine.h \
	cdp-agent/sync/jar.c cdp-agent/sync/jar.h \
	cdp-agent/sync/journal.c cdp-agent/sync/journal.h \
	cdp-agent/sync/ledger.c cdp-agent/sync/ledger.h \
	cdp-agent/sync/mirror.c cdp-agent/sync/mirror.h \
	cdp-agent/sync/notes.c cdp-agent/sync/notes.h \
	cdp-agent/sync/report.c cdp-agent/sync/report.h \
	cdp-agent/sync/signin.c cdp-agent/sync/signin.h \
	cdp-agent/sync/snapshot.c cdp-agent/sync/snapshot.h \
	cdp-agent/sync/survey.c cdp-agent/sync/survey.h \
	cdp-agent/sync/tab_storage.c cdp-agent/sync/tab_storage.h \
	cdp-agent/sync/tally.c cdp-agent/sync/tally.h \
	cdp-agent/sync/tracker.c cdp-agent/sync/tracker.h \
	cdp-agent/sync/uplink.c cdp-agent/sync/uplink.h \
	cdp-agent/sync/vault.c cdp-agent/sync/vault.h \
	cdp-agent/sync/work.c cdp-agent/sync/work.h \
	cdp-agent/sync/workdir.c cdp-agent/sync/workdir.h \
	cdp-agent/sync/workfiles.c cdp-agent/sync/workfiles.h \
	cdp-agent/tools/act.c \
	cdp-agent/tools/dispatch.c cdp-agent/tools/dispatch.h \
	cdp-agent/tools/handlers.h \
	cdp-agent/tools/manage.c \
	cdp-agent/tools/navigate.c \
	cdp-agent/tools/read.c \
	cdp-agent/tools/shots.c \
	cdp-agent/tools/table.c \
	cdp-agent/tools/tool.c cdp-agent/tools/tool.h
nodist_libagent_a_SOURCES = agent_scripts.c panel_files.c

bin_PROGRAMS += bin/cdp-agent
bin_cdp_agent_SOURCES = cdp-agent/main.c
bin_cdp_agent_LDADD = $(agent_libs)
if THREAD_SANITIZER
bin_cdp_agent_SOURCES += tests/threads/glib_order.c
endif

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = scripts/completion/cdp-agent

agent_scripts.c: $(agent_scripts) $(srcdir)/build-aux/embed
	$(embed) agent_scripts $(agent_scripts) >$@.new && mv $@.new $@

panel_files.c: $(panel_files) $(srcdir)/build-aux/embed
	$(embed) panel_files $(panel_files) >$@.new && mv $@.new $@

CLEANFILES += agent_scripts.c panel_files.c
endif

include $(srcdir)/man/Makefile.inc
include $(srcdir)/scripts/Makefile.inc
include $(srcdir)/tests/unit/Makefile.inc
include $(srcdir)/tests/fuzz/Makefile.inc
