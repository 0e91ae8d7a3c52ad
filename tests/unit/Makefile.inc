# One program for each part of the project, and in it one suite for each module.
# A suite is a file: list it in its program's sources, and its TESTs register themselves.

check_PROGRAMS =
TESTS = $(check_PROGRAMS)

# So that the sanitizers see each of GLib's allocations, and a misuse of GLib fails the test.
AM_TESTS_ENVIRONMENT = export G_SLICE=always-malloc G_DEBUG=fatal-warnings;

unit_libs = libunit.a $(CHECK_LIBS)

if UNIT_TESTS
AM_CPPFLAGS += $(CHECK_CFLAGS)

check_LIBRARIES = libunit.a
libunit_a_SOURCES = \
	tests/unit/states.c tests/unit/states.h \
	tests/unit/unit.c tests/unit/unit.h

check_PROGRAMS += tests/unit/test-lib
tests_unit_test_lib_SOURCES = \
	tests/unit/lib/buffer.c \
	tests/unit/lib/codec_properties.c \
	tests/unit/lib/commit.c \
	tests/unit/lib/export.c \
	tests/unit/lib/history.c \
	tests/unit/lib/host.c \
	tests/unit/lib/json.c \
	tests/unit/lib/key.c \
	tests/unit/lib/merge.c \
	tests/unit/lib/merge_properties.c \
	tests/unit/lib/owner.c \
	tests/unit/lib/problem.c \
	tests/unit/lib/reader.c \
	tests/unit/lib/shape.c \
	tests/unit/lib/sites.c \
	tests/unit/lib/state.c
tests_unit_test_lib_LDADD = $(unit_libs) libauthstate.a $(BASE_LIBS)

check_PROGRAMS += tests/unit/test-conformance
tests_unit_test_conformance_SOURCES = tests/unit/lib/conformance.c
tests_unit_test_conformance_LDADD = $(unit_libs) libauthstate.a $(BASE_LIBS)

if SERVICE
check_PROGRAMS += tests/unit/test-fcgi
tests_unit_test_fcgi_SOURCES = \
	tests/unit/fcgi/forecast.c \
	tests/unit/fcgi/key_file.c \
	tests/unit/fcgi/keys.c tests/unit/fcgi/keys.h \
	tests/unit/fcgi/patch.c \
	tests/unit/fcgi/profile.c \
	tests/unit/fcgi/row.c \
	tests/unit/fcgi/rows.c tests/unit/fcgi/rows.h \
	tests/unit/fcgi/run_token.c \
	tests/unit/fcgi/seal.c
tests_unit_test_fcgi_LDADD = $(unit_libs) $(service_libs)
endif
endif

if UNIT_TESTS
if AGENT
check_PROGRAMS += tests/unit/test-agent
tests_unit_test_agent_SOURCES = \
	tests/unit/agent/allowlist.c \
	tests/unit/agent/conceal.c \
	tests/unit/agent/echo.c \
	tests/unit/agent/formats.c \
	tests/unit/agent/model_browser.c tests/unit/agent/model_browser.h \
	tests/unit/agent/model_store.c tests/unit/agent/model_store.h \
	tests/unit/agent/signin.c \
	tests/unit/agent/simulation.c
tests_unit_test_agent_LDADD = $(unit_libs) $(agent_libs)
endif
endif
