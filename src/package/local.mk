# Both libraries are made from libcore's one set of objects, so libtool need not compile twice.
AM_LIBTOOLFLAGS = --tag=disable-static
libgradweave_la_LIBTOOLFLAGS =

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = gradweave.pc

cmakedir = $(libdir)/cmake/gradweave
cmake_DATA = gradweave-config.cmake gradweave-config-version.cmake
CLEANFILES += gradweave-config.cmake
EXTRA_DIST += src/package/gradweave-config.cmake.in

# Only make knows the folders in full; configure leaves ${prefix} in them.
gradweave-config.cmake: src/package/gradweave-config.cmake.in Makefile
	$(AM_V_GEN)$(SED) -e 's|[@]libdir@|$(libdir)|' -e 's|[@]includedir@|$(includedir)|' \
		-e 's|[@]LIBS@|$(LIBS)|' $(srcdir)/src/package/gradweave-config.cmake.in > $@

EXTRA_DIST += src/package/amalgamate.py src/package/template_names.txt
CLEANFILES += amalgamation/gradweave.c amalgamation/gradweave.h

amalgamation:
	$(AM_V_GEN)CC='$(CC)' python3 -B $(srcdir)/src/package/amalgamate.py $(srcdir) amalgamation \
		$(libcore_la_SOURCES)
.PHONY: amalgamation
