# SPDX-License-Identifier: MIT

noinst_LTLIBRARIES += libruntime.la
libruntime_la_CFLAGS = $(IN_PROGRAM_CFLAGS) $(URCU_CFLAGS) -include base/own-strings.h
libruntime_la_LIBADD = libunwinder.la libbase.la
libruntime_la_SOURCES = \
	src/base/index.c src/base/index.h \
	src/base/pool.c src/base/pool.h \
	src/base/hash-table.c src/base/hash-table.h \
	src/unwind/layout.c src/unwind/layout.h \
	src/unwind/path.c src/unwind/path.h \
	src/runtime/shm.c src/runtime/shm.h src/base/shm-layout.h \
	src/runtime/backlog.c src/runtime/backlog.h \
	src/runtime/blocks.c src/runtime/blocks.h \
	src/runtime/call.c src/runtime/call.h \
	src/runtime/clock.c src/runtime/clock.h \
	src/runtime/describe.c \
	src/runtime/dynamic.c src/runtime/dynamic.h \
	src/runtime/events.c \
	src/runtime/heap.c src/runtime/heap.h \
	src/runtime/image.c src/runtime/image.h \
	src/runtime/thread-ctx.c src/runtime/thread-ctx.h \
	src/runtime/maps.c src/runtime/maps.h \
	src/runtime/memory.c src/runtime/memory.h \
	src/runtime/modules.c src/runtime/modules.h \
	src/runtime/peak.c src/runtime/peak.h \
	src/runtime/rebind.c src/runtime/rebind.h \
	src/runtime/block-table.c src/runtime/block-table.h \
	src/runtime/repeats.c src/runtime/repeats.h \
	src/runtime/rows.c src/runtime/rows.h \
	src/runtime/sampling.c src/runtime/sampling.h \
	src/runtime/sanitizer.h \
	src/runtime/scope.c src/runtime/scope.h \
	src/runtime/shadow.h \
	src/runtime/state.c src/runtime/state.h \
	src/runtime/tracer.c src/runtime/tracer.h \
	src/runtime/tracer-exit.c \
	src/runtime/tracer-memory.c \
	src/base/warnings.h

check_PROGRAMS += tests/unit/test_layout
tests_unit_test_layout_SOURCES = tests/unit/test_layout.c tests/unit/call_graph.c \
	src/base/index.c src/base/pool.c src/unwind/layout.c src/unwind/path.c
tests_unit_test_layout_CFLAGS = $(IN_PROGRAM_CFLAGS) $(SANITIZE) $(GLIB_CFLAGS)
tests_unit_test_layout_LDADD = libunwinder.la libbase.la $(GLIB_LIBS)

check_PROGRAMS += tests/unit/test_runtime
tests_unit_test_runtime_SOURCES = tests/unit/test_runtime.c $(libruntime_la_SOURCES) \
	$(READER_FILES)
tests_unit_test_runtime_CFLAGS = $(IN_PROGRAM_CFLAGS) -O1 $(SANITIZE) $(GLIB_CFLAGS)
tests_unit_test_runtime_LDADD = libcommon.la libunwinder.la libbase.la $(GLIB_LIBS) -lm
