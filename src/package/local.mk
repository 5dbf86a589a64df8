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
