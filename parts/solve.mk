# Build lists to be merged into the folders' own.
pkginclude_HEADERS += include/gradweave/solve.h
