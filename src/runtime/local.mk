# SPDX-License-Identifier: MIT

noinst_LTLIBRARIES += libruntime.la
libruntime_la_CFLAGS = $(IN_PROGRAM_CFLAGS) $(URCU_CFLAGS) -include base/own-strings.h
libruntime_la_LIBADD = libunwinder.la libbase.la
libruntime_la_SOURCES = \
	src/base/index.c src/base/pool.c src/base/pool.h \
	src/base/hash-table.c src/base/hash-table.h src/unwind/layout.c src/unwind/layout.h \
	src/unwind/path.c src/unwind/path.h %D%/shm.c %D%/shm.h src/base/shm-layout.h \
	%D%/backlog.c %D%/blocks.c %D%/blocks.h %D%/call.c %D%/call.h %D%/clock.c %D%/clock.h \
	%D%/describe.c %D%/dynamic.c %D%/dynamic.h %D%/events.c %D%/heap.c %D%/heap.h %D%/image.c \
	%D%/thread-ctx.c %D%/thread-ctx.h %D%/maps.c %D%/memory.c %D%/memory.h %D%/modules.c \
	%D%/modules.h %D%/peak.c %D%/peak.h %D%/rebind.c %D%/block-table.c %D%/block-table.h \
	%D%/repeats.c %D%/rows.c %D%/rows.h %D%/sampling.c %D%/sampling.h %D%/scope.c \
	%D%/shadow.h %D%/state.c %D%/state.h %D%/tracer.c %D%/tracer.h %D%/tracer-exit.c \
	%D%/tracer-memory.c src/base/warnings.h

check_PROGRAMS += tests/unit/test_layout
tests_unit_test_layout_SOURCES = tests/unit/test_layout.c tests/unit/call_graph.c src/base/index.c \
	src/base/pool.c src/unwind/layout.c src/unwind/path.c
tests_unit_test_layout_CFLAGS = $(IN_PROGRAM_CFLAGS) $(SANITIZE) $(GLIB_CFLAGS)
tests_unit_test_layout_LDADD = libunwinder.la libbase.la $(GLIB_LIBS)

check_PROGRAMS += tests/unit/test_runtime
tests_unit_test_runtime_SOURCES = tests/unit/test_runtime.c $(libruntime_la_SOURCES) \
	$(READER_FILES)
tests_unit_test_runtime_CFLAGS = $(IN_PROGRAM_CFLAGS) -O1 $(SANITIZE) $(GLIB_CFLAGS)
tests_unit_test_runtime_LDADD = libcommon.la libunwinder.la libbase.la $(GLIB_LIBS) -lm
