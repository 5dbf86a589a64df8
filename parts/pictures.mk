gradweave_SOURCES += src/cli/draw.c
