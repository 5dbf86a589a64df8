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
LIBS="-lm $LIBS"
AC_SYS_LARGEFILE

# The x87 unit would keep extra digits, so 32-bit x86 computes with SSE2.
AC_CHECK_DECL([__i386__], [TARGET_CFLAGS='-msse2 -mfpmath=sse'])

AS_CASE([$host_os], [mingw*], [system=windows], [linux*], [system=linux], [system=other])
AS_IF([test $system != windows], [AC_SEARCH_LIBS([pthread_create], [pthread])])
# False warnings: mingw's isnan has one for every double, and newer Clangs for enum constants.
AS_CASE([$system],
  [linux], [TARGET_CFLAGS="-fno-plt $TARGET_CFLAGS"],
  [windows], [TARGET_CFLAGS="-Wno-float-conversion $TARGET_CFLAGS"],
  [TARGET_CFLAGS="-Wno-enum-float-conversion $TARGET_CFLAGS"])
AC_SUBST([TARGET_CFLAGS])
AM_CONDITIONAL([ON_LINUX], [test $system = linux])
AM_CONDITIONAL([ON_WINDOWS], [test $system = windows])

# Only the tests need Check. Without it the library builds, and `make check` says what is missing.
PKG_PROG_PKG_CONFIG
PKG_CHECK_MODULES([CHECK], [check >= 0.12], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

# Two examples are built only where this compiler can use their libraries.
# GW_EXAMPLE_LIBRARY(PREFIX, PACKAGE, HEADER, CALL)
AC_DEFUN([GW_EXAMPLE_LIBRARY], [
  have_$2=no
  PKG_CHECK_MODULES([$1], [$2], [
    saved_cppflags=$CPPFLAGS saved_libs=$LIBS
    CPPFLAGS="$CPPFLAGS $$1_CFLAGS" LIBS="$$1_LIBS $LIBS"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <$3>], [$4;])], [have_$2=yes])
    CPPFLAGS=$saved_cppflags LIBS=$saved_libs], [:])
  AM_CONDITIONAL([HAVE_$1], [test "$have_$2" = yes])])
GW_EXAMPLE_LIBRARY([GSL], [gsl], [gsl/gsl_multimin.h], [gsl_vector_alloc(1)])
GW_EXAMPLE_LIBRARY([MPI], [mpi], [mpi.h], [MPI_Finalize()])

AC_CONFIG_FILES([Makefile
  gradweave.pc:src/package/gradweave.pc.in
  gradweave-config-version.cmake:src/package/gradweave-config-version.cmake.in])
AC_OUTPUT
