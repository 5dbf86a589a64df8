pkginclude_HEADERS += include/gradweave/pictures.h
libcore_la_SOURCES += \
	src/draw/scene_formulas.c \
	src/draw/survey_statements.c \
	src/nn/lessons.c \
	src/nn/perceptron.h \
	src/picture/slides.c \
	src/picture/slides.h \
	src/plot/boundary.h \
	src/plot/updates.c
gradweave_SOURCES += src/cli/draw.c src/cli/formula_pictures.c src/cli/formula_pictures.h

noinst_PROGRAMS += examples/training_loop
examples_training_loop_LDADD = libgradweave.la
tutorial_examples += examples/training_loop

if HAVE_CHECK
check_PROGRAMS += tests/draw/statements_test tests/plot/lessons_test
endif
TESTS += tests/cli/pictures_command_test.sh tests/picture/slides_test.py
EXTRA_DIST += tests/cli/pictures_command_test.sh tests/picture/slides_test.py
