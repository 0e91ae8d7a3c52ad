# Manual pages, systemd units and the manual. A page's reference comes from its program's help.

fill_in = $(SED) -e 's|@VERSION[@]|$(VERSION)|; s|@bindir[@]|$(bindir)|' \
	-e 's|@pkgdatadir[@]|$(pkgdatadir)|; s|@docdir[@]|$(docdir)|'
manpage = $(AM_V_GEN)$(MKDIR_P) man && name=$(@F) && \
	$(SHELL) $(srcdir)/build-aux/manpage bin/$${name%.*} $(srcdir)/$@.in >$@.new && \
	$(fill_in) $@.new >$@ && rm $@.new
unit = $(AM_V_GEN)$(MKDIR_P) systemd && \
	$(fill_in) -e '/@HARDENING[@]/{' -e 'r $(srcdir)/systemd/hardening.conf' -e 'd' -e '}' $(srcdir)/$@.in >$@

EXTRA_DIST += build-aux/manpage man/authstate-local.1.in man/authstated.8.in man/cdp-agent.1.in \
	systemd/authstate-prune.service.in systemd/authstated.service.in systemd/hardening.conf
nodist_man_MANS =
CLEANFILES += $(nodist_man_MANS)

if SERVICE
nodist_man_MANS += man/authstate-local.1 man/authstated.8
man/authstate-local.1: bin/authstate-local $(srcdir)/man/authstate-local.1.in $(srcdir)/build-aux/manpage
	$(manpage)
man/authstated.8: bin/authstated$(EXEEXT) $(srcdir)/man/authstated.8.in $(srcdir)/build-aux/manpage Makefile
	$(manpage)

dist_pkgdata_DATA = docs/openapi.json systemd/authstate.env.example

unitdir = $(prefix)/lib/systemd/system
dist_unit_DATA = systemd/authstate-prune.timer
nodist_unit_DATA = systemd/authstate-prune.service systemd/authstated.service
$(nodist_unit_DATA): $(srcdir)/systemd/authstate-prune.service.in $(srcdir)/systemd/authstated.service.in \
		$(srcdir)/systemd/hardening.conf Makefile
	$(unit)
CLEANFILES += $(nodist_unit_DATA)
endif

if AGENT
nodist_man_MANS += man/cdp-agent.1
man/cdp-agent.1: bin/cdp-agent$(EXEEXT) $(srcdir)/man/cdp-agent.1.in $(srcdir)/build-aux/manpage Makefile
	$(manpage)
endif

install-data-local:
	$(MKDIR_P) "$(DESTDIR)$(docdir)"
	$(INSTALL_DATA) $(srcdir)/docs/*.* "$(DESTDIR)$(docdir)"

uninstall-hook:
	for page in $(srcdir)/docs/*.*; do rm -f "$(DESTDIR)$(docdir)/$${page##*/}"; done
