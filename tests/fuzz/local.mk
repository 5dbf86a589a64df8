# `make fuzz` runs each tests/fuzz/NAME_fuzz.c under libFuzzer for FUZZ_SECONDS, starting from
# tests/fuzz/seeds/NAME. `make fuzz-NAME` runs one. The corpus and any finding stay in fuzzing/.
FUZZ_NAMES = formula idx model table
FUZZ_SECONDS = 10
FUZZ_CC = clang
FUZZ_CFLAGS = -O1 -g -DGW_UNROLL= -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

EXTRA_DIST += tests/fuzz/fuzz.h tests/fuzz/seeds \
	tests/fuzz/formula_fuzz.c tests/fuzz/idx_fuzz.c tests/fuzz/model_fuzz.c tests/fuzz/table_fuzz.c

fuzz_objects = $(patsubst %.c,fuzzing/%.o,$(filter %.c,$(libcore_la_SOURCES)))
fuzz_headers = $(filter %.h,$(libcore_la_SOURCES)) $(pkginclude_HEADERS) tests/fuzz/fuzz.h

fuzzing/%.o: %.c $(fuzz_headers)
	@$(MKDIR_P) $(@D)
	$(AM_V_CC)$(FUZZ_CC) $(AM_CPPFLAGS) $(AM_CFLAGS) $(FUZZ_CFLAGS) -c -o $@ $<

fuzzing/%_fuzz: fuzzing/tests/fuzz/%_fuzz.o $(fuzz_objects)
	$(AM_V_CCLD)$(FUZZ_CC) $(FUZZ_CFLAGS) -fsanitize=fuzzer -o $@ $^ $(LIBS)

.PRECIOUS: fuzzing/%.o fuzzing/%_fuzz

fuzz-%: fuzzing/%_fuzz
	@$(MKDIR_P) fuzzing/corpus/$*
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -verbosity=0 -print_final_stats=1 \
		-artifact_prefix=fuzzing/$*- fuzzing/corpus/$* $(srcdir)/tests/fuzz/seeds/$*

fuzz: $(FUZZ_NAMES:%=fuzz-%)

clean-local: clean-fuzzing
clean-fuzzing:
	rm -rf fuzzing
.PHONY: fuzz clean-fuzzing
