# `make check` runs each target on its corpus. With --enable-fuzzers they are libFuzzer programs instead,
# for scripts/fuzz.

EXTRA_DIST += tests/fuzz/corpus tests/fuzz/dictionary
AM_TESTS_ENVIRONMENT += export FUZZ_CORPORA='$(srcdir)/tests/fuzz/corpus';

if UNIT_TESTS
if FUZZERS
fuzz_driver = tests/fuzz/target.h
fuzz_libs = $(FUZZER_LIBS)
else
fuzz_driver = tests/fuzz/target.h tests/fuzz/replay.c
fuzz_libs = $(unit_libs)
endif

check_PROGRAMS += tests/fuzz/reader
tests_fuzz_reader_SOURCES = tests/fuzz/reader.c $(fuzz_driver)
tests_fuzz_reader_LDADD = $(fuzz_libs) libauthstate.a $(BASE_LIBS)

if AGENT
check_PROGRAMS += tests/fuzz/formats
tests_fuzz_formats_SOURCES = tests/fuzz/formats.c $(fuzz_driver)
tests_fuzz_formats_LDADD = $(fuzz_libs) $(agent_libs)
endif

if SERVICE
check_PROGRAMS += tests/fuzz/commit tests/fuzz/token
tests_fuzz_commit_SOURCES = tests/fuzz/commit.c tests/unit/fcgi/rows.c $(fuzz_driver)
tests_fuzz_commit_LDADD = $(fuzz_libs) $(service_libs)
tests_fuzz_token_SOURCES = tests/fuzz/token.c tests/unit/fcgi/keys.c $(fuzz_driver)
tests_fuzz_token_LDADD = $(fuzz_libs) $(service_libs)
endif
endif
