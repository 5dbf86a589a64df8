bin_PROGRAMS += gradweave
gradweave_LDADD = libgradweave.la
gradweave_SOURCES = \
	src/cli/cli.h src/cli/commands.h \
	src/cli/main.c src/cli/options.c src/cli/output.c

dist_man1_MANS = docs/gradweave.1
