AC_PREREQ([2.69])
AC_INIT([authstate], [0.1.0])
AC_CONFIG_SRCDIR([lib/merge.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_SED
m4_ifndef([PKG_CHECK_MODULES], [m4_fatal([pkg-config is not installed])])

AC_ARG_ENABLE([service], [AS_HELP_STRING([--disable-service], [leave out authstated, and its need for libfcgi and libpq])],
              [], [enable_service=yes])
AC_ARG_ENABLE([agent], [AS_HELP_STRING([--disable-agent], [leave out cdp-agent, and its need for libsoup])],
              [], [enable_agent=yes])
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors])])
AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers@<:@=thread@:>@], [build with ASan and UBSan, or with TSan])])
AC_ARG_ENABLE([fuzzers], [AS_HELP_STRING([--enable-fuzzers], [link the targets in tests/fuzz with libFuzzer (needs clang)])])

PKG_CHECK_MODULES([BASE], [glib-2.0 >= 2.70 json-c libsodium])
AS_IF([test "$enable_service" = yes], [PKG_CHECK_MODULES([SERVICE], [fcgi libpq >= 14])])
AS_IF([test "$enable_agent" = yes], [PKG_CHECK_MODULES([AGENT], [libsoup-3.0 gio-unix-2.0])])
PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [AC_MSG_WARN([without Check, 'make check' runs no unit tests])])

PROJECT_CFLAGS="-std=gnu11 -pthread -Wall -Wextra -Wno-unused-parameter -Wshadow -Wformat=2 -Wno-format-nonliteral"
PROJECT_CFLAGS="$PROJECT_CFLAGS -Wmissing-prototypes"
AS_IF([test "$enable_werror" = yes], [PROJECT_CFLAGS="$PROJECT_CFLAGS -Werror"])
AS_IF([test "$enable_sanitizers" = yes],
      [PROJECT_CFLAGS="$PROJECT_CFLAGS -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AS_IF([test "$enable_sanitizers" = thread], [PROJECT_CFLAGS="$PROJECT_CFLAGS -fsanitize=thread"])
AS_IF([test "$enable_fuzzers" = yes], [PROJECT_CFLAGS="$PROJECT_CFLAGS -fsanitize=fuzzer-no-link"])
AC_SUBST([FUZZER_LIBS], [-fsanitize=fuzzer])
AC_SUBST([PROJECT_CFLAGS])

dnl ADD_IF_SUPPORTED(VARIABLE, FLAGS): adds the flags if a program builds with them, with no warning.
AC_DEFUN([ADD_IF_SUPPORTED], [
  AC_MSG_CHECKING([whether $CC takes $2])
  saved_CFLAGS=$CFLAGS
  CFLAGS="$CFLAGS $HARDENING_CFLAGS -Werror $2"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <string.h>]])], [$1="$$1 $2"; AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])])
  CFLAGS=$saved_CFLAGS
])
dnl A packager's own level of fortification stands, and sanitizers cannot see into fortified calls.
AS_CASE(["$enable_sanitizers $CPPFLAGS $CFLAGS"], [yes*|thread*|*_FORTIFY_SOURCE*], [],
        [ADD_IF_SUPPORTED([HARDENING_CFLAGS], [-D_FORTIFY_SOURCE=2])])
ADD_IF_SUPPORTED([HARDENING_CFLAGS], [-fstack-protector-strong])
ADD_IF_SUPPORTED([HARDENING_CFLAGS], [-fstack-clash-protection])
ADD_IF_SUPPORTED([HARDENING_CFLAGS], [-fcf-protection])
ADD_IF_SUPPORTED([HARDENING_CFLAGS], [-fPIE])
ADD_IF_SUPPORTED([HARDENING_LDFLAGS], [-pie])
ADD_IF_SUPPORTED([HARDENING_LDFLAGS], [[-Wl,-z,relro,-z,now,-z,noexecstack]])
AC_SUBST([HARDENING_CFLAGS])
AC_SUBST([HARDENING_LDFLAGS])

AM_CONDITIONAL([SERVICE], [test "$enable_service" = yes])
AM_CONDITIONAL([AGENT], [test "$enable_agent" = yes])
AM_CONDITIONAL([THREAD_SANITIZER], [test "$enable_sanitizers" = thread])
AM_CONDITIONAL([FUZZERS], [test "$enable_fuzzers" = yes])
AM_CONDITIONAL([UNIT_TESTS], [test "$have_check" = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
