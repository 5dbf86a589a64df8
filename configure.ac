AC_PREREQ([2.69])
AC_INIT([gradweave], m4_esyscmd_s([sed -n 's/^#define GW_VERSION "\(.*\)"/\1/p' include/gradweave/base.h]))
AC_CONFIG_SRCDIR([include/gradweave.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([build-aux/m4])
AM_INIT_AUTOMAKE([foreign subdir-objects no-define -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT([pic-only])
AC_SEARCH_LIBS([exp], [m])
AC_SEARCH_LIBS([pthread_create], [pthread])

# Only the tests need Check. Without it the library builds, and `make check` says what is missing.
PKG_PROG_PKG_CONFIG
PKG_CHECK_MODULES([CHECK], [check >= 0.12], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

AC_CONFIG_FILES([Makefile
  gradweave.pc:src/package/gradweave.pc.in
  gradweave-config-version.cmake:src/package/gradweave-config-version.cmake.in])
AC_OUTPUT
