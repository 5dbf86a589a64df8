libcore_la_SOURCES += \
	src/draw/box_words.c \
	src/draw/box_words.h \
	src/draw/collapse.c \
	src/draw/dot_page.c \
	src/draw/dot_page.h \
	src/draw/draw.c \
	src/draw/graph_boxes.c \
	src/draw/graph_view.c \
	src/draw/graph_view.h \
	src/draw/loop_view.c \
	src/draw/loop_view.h \
	src/draw/network_view.c \
	src/draw/scene.c \
	src/draw/scene.h \
	src/draw/scene_formulas.c \
	src/draw/step_view.c \
	src/draw/survey.c \
	src/draw/survey.h \
	src/draw/survey_scopes.c \
	src/draw/survey_statements.c

noinst_PROGRAMS += examples/pictures
examples_pictures_LDADD = libgradweave.la

if HAVE_CHECK
check_PROGRAMS += tests/draw/draw_test tests/draw/network_view_test
check_PROGRAMS += tests/draw/statements_test
endif
TESTS += tests/draw/pictures_test.sh
EXTRA_DIST += tests/draw/pictures_test.sh tests/picture_support.h

PICTURE_TARGETS += drawing-pictures
drawing-pictures: examples/pictures$(EXEEXT)
	$(MKDIR_P) $(top_srcdir)/docs/images
	cd $(top_srcdir)/docs/images && $(abs_top_builddir)/examples/pictures png && \
		mv draw-step-009.png draw-step.png && rm draw-step-*.png
.PHONY: drawing-pictures
