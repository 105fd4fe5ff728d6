# SPDX-License-Identifier: MIT
# Programs that need clang, whatever CC is. The test that runs one asks make for it.

CLANG = clang
CLANG_COMPILE = $(AM_V_CC)$(MKDIR_P) $(@D) && $(CLANG) -g -O1 -std=gnu11 -MMD -MP $(DEFS) \
	$(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(GLIB_CFLAGS) $(ZSTD_CFLAGS) $(ANALYSIS_CFLAGS) -c -o $@ $<
CLANG_LINK = $(AM_V_CCLD)$(LIBTOOL) --silent --tag=CC --mode=link $(CLANG) -o $@ $^
FUZZ_FLAGS = -fsanitize=fuzzer $(SANITIZE)

clang-objects/fuzz/%.o: %.c
	$(CLANG_COMPILE) $(FUZZ_FLAGS)

clang-objects/tsan/%.o: %.c
	$(CLANG_COMPILE) -fsanitize=thread

-include $(shell find clang-objects -name '*.d' 2>/dev/null)

clang_objects = $(patsubst %.c,clang-objects/$(1)/%.o,$(sort $(filter %.c,$(2))))

# A fuzzer's coverage is of the sources that match its patterns. The libraries supply the rest.
fuzzed = $(call clang_objects,fuzz,$(filter $(1),$(SOURCES)))

UNWIND_FUZZERS = $(addprefix tests/fuzz/fuzz_,cfi exidx mips unwind_tables)
$(UNWIND_FUZZERS): $(call fuzzed,$(UNWINDER_FILES))
tests/fuzz/fuzz_batch: $(call fuzzed,src/common/batch.c)
tests/fuzz/fuzz_lines: $(call fuzzed,analysis/symbols/lines.c analysis/symbols/ranges.c)
tests/fuzz/fuzz_perf_data: $(call fuzzed,analysis/read/perf-data/% analysis/model/% src/common/%)
tests/fuzz/fuzz_shm: $(call fuzzed,$(READER_FILES) src/common/%)
tests/fuzz/fuzz_trace_check: $(call fuzzed,analysis/read/traces/%)

FUZZERS = $(patsubst $(srcdir)/%.c,%,$(wildcard $(srcdir)/tests/fuzz/fuzz_*.c))
$(FUZZERS): %: clang-objects/fuzz/%.o $(filter libanalysis.la,$(noinst_LTLIBRARIES)) libcollector.la
	@$(MKDIR_P) $(@D)
	$(CLANG_LINK) $(FUZZ_FLAGS)

tests/unit/tsan_runtime: libcommon.la $(call clang_objects,tsan,$(tests_unit_test_runtime_SOURCES) \
		$(UNWINDER_FILES) $(libbase_la_SOURCES))
	$(CLANG_LINK) -fsanitize=thread

CLEANFILES += $(FUZZERS) tests/unit/tsan_runtime
