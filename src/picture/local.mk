libcore_la_SOURCES += \
	src/picture/axis.c \
	src/picture/axis.h \
	src/picture/frames.c \
	src/picture/frames.h \
	src/picture/markup.c \
	src/picture/markup.h \
	src/picture/palette.h \
	src/picture/render.c \
	src/picture/render.h \
	src/picture/slides.c \
	src/picture/slides.h

TESTS += tests/picture/slides_test.py
EXTRA_DIST += tests/picture/slides_test.py
