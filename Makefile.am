AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) $(BASE_CFLAGS) $(SERVICE_CFLAGS) $(AGENT_CFLAGS)
AM_CFLAGS = $(PROJECT_CFLAGS)
ARFLAGS = cr

# All programs are built into bin/, since cdp-agent/ is a folder of objects.
bin_PROGRAMS =
CLEANFILES =
EXTRA_DIST = autogen.sh build-aux/embed scripts/authstate-local.in $(migrations)

# What both programs share.

noinst_LIBRARIES = libauthstate.a
libauthstate_a_SOURCES = \
	common/clock.h \
	common/command.c common/command.h \
	common/embedded.h \
	common/file.c common/file.h \
	common/jsonc.c common/jsonc.h \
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
	fcgi/internal_token.c fcgi/internal_token.h \
	fcgi/keyring.c fcgi/keyring.h \
	fcgi/listener.c fcgi/listener.h \
	fcgi/migrate.c fcgi/migrate.h \
	fcgi/profile.c fcgi/profile.h \
	fcgi/reply.c fcgi/reply.h \
	fcgi/request.c fcgi/request.h \
	fcgi/route_clear.c \
	fcgi/route_commit.c \
	fcgi/route_health.c \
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
	fcgi/worker.c fcgi/worker.h
nodist_libservice_a_SOURCES = migrations.c

bin_PROGRAMS += bin/authstated
bin_authstated_SOURCES = fcgi/main.c
bin_authstated_LDADD = $(service_libs)

nginxdir = $(pkgdatadir)/nginx
dist_nginx_DATA = \
	nginx/authstate-fastcgi.conf \
	nginx/authstate-http.conf \
	nginx/authstate-locations.conf \
	nginx/authstate-only.conf \
	nginx/authstate-ops.conf \
	nginx/example-server.conf

migrations.c: $(migrations) $(srcdir)/build-aux/embed
	$(AM_V_GEN)$(SHELL) $(srcdir)/build-aux/embed migrations $(migrations) >$@.new && mv $@.new $@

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

include $(srcdir)/tests/unit/Makefile.inc
