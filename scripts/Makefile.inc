# What a tarball needs to run scripts/quickstart, scripts/check and the benchmarks.
EXTRA_DIST += \
	.clang-format .clang-tidy eslint.config.js tsconfig.json \
	package.json package-lock.json \
	README.md README.zh.md docs \
	scripts/check scripts/demo scripts/fuzz scripts/lib scripts/quickstart \
	tests/bench tests/browser tests/harness tests/install tests/service tests/smoke tests/tools \
	tests/peers/.npmrc tests/peers/package.json tests/peers/package-lock.json tests/threads/suppressions

.PHONY: bench print-cflags

# For example: make bench BENCH='service --short'
bench: all
	AUTHSTATE_BIN='$(abs_builddir)/bin' $(srcdir)/tests/bench/run $(BENCH)

# For clang-tidy.
print-cflags:
	@echo $(DEFS) -I. $(AM_CPPFLAGS) $(CHECK_CFLAGS) $(PROJECT_CFLAGS)
