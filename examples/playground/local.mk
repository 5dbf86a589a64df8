# `make playground` builds playground/index.html. It needs Emscripten and npm; nothing else does.
playground_source = $(srcdir)/examples/playground
playground_work = playground-work
playground_glue = \
	examples/playground/glue/exercise.c \
	examples/playground/glue/formula.c \
	examples/playground/glue/reply.c \
	examples/playground/glue/training.c
playground_page = \
	examples/playground/build.js \
	examples/playground/licences.js \
	examples/playground/page/check_view.js \
	examples/playground/page/datasets.js \
	examples/playground/page/dom.js \
	examples/playground/page/engine.js \
	examples/playground/page/examples.js \
	examples/playground/page/exercise.js \
	examples/playground/page/fields.js \
	examples/playground/page/graph_view.js \
	examples/playground/page/index.html \
	examples/playground/page/inputs.js \
	examples/playground/page/main.js \
	examples/playground/page/picture.js \
	examples/playground/page/point_editor.js \
	examples/playground/page/share.js \
	examples/playground/page/sliders.js \
	examples/playground/page/state.js \
	examples/playground/page/style.css \
	examples/playground/page/train_view.js \
	examples/playground/page/typeset.js \
	examples/playground/page/values_view.js \
	examples/playground/worker/library.js \
	examples/playground/worker/worker.js
playground_packages = examples/playground/package.json examples/playground/package-lock.json
EXTRA_DIST += $(playground_glue) $(playground_page) $(playground_packages) \
	examples/playground/glue/glue.h examples/playground/glue/reply.h \
	tests/playground/all_jobs.mjs tests/playground/browser.mjs tests/playground/formula_jobs.mjs \
	tests/playground/page_jobs.mjs tests/playground/training_jobs.mjs

EMCC = emcc
PLAYGROUND_CFLAGS = -std=c11 -Os -ffp-contract=off -fno-math-errno
playground_calls = describe_formula draw_formula mark_claim solve_exercise begin_training \
	train_until malloc free
playground_objects = $(patsubst %.c,$(playground_work)/%.o,\
	$(filter %.c,$(libcore_la_SOURCES)) $(playground_glue))

$(playground_work)/%.o: %.c
	@$(MKDIR_P) $(@D)
	$(AM_V_CC)$(EMCC) $(AM_CPPFLAGS) $(PLAYGROUND_CFLAGS) -MMD -MP -c $< -o $@
-include $(wildcard $(playground_objects:.o=.d))

$(playground_work)/gradweave.mjs: $(playground_objects)
	$(AM_V_CCLD)$(EMCC) -O1 -sASSERTIONS=0 -sENVIRONMENT=worker -sSTACK_SIZE=8MB \
		-sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=1GB -sEXPORTED_RUNTIME_METHODS=FS,HEAPU8 \
		-sEXPORTED_FUNCTIONS=$$(echo $(playground_calls:%=_%) | tr ' ' ,) $^ -o $@

$(playground_work)/package-lock.json: $(playground_packages)
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)cp -f $^ $(@D) && (cd $(@D) && npm ci --ignore-scripts --loglevel=error) || \
		{ rm -f $@; exit 1; }

playground/index.html: $(playground_work)/gradweave.mjs $(playground_work)/package-lock.json \
		$(playground_page)
	$(AM_V_GEN)build=$$(cd $(playground_source) && pwd)/build.js && cd $(playground_work) && \
		node "$$build" gradweave.mjs ../playground $(VERSION) "$$(em-config EMSCRIPTEN_ROOT)"

playground: playground/index.html

clean-local: clean-playground
clean-playground:
	rm -rf playground $(playground_work)
.PHONY: playground clean-playground
