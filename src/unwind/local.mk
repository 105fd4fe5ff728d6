# SPDX-License-Identifier: MIT

UNWINDER_FILES = \
	src/unwind/arch.h src/unwind/arch/generic.h src/unwind/arch/x86_64.h \
	src/unwind/cfi.c src/unwind/cfi.h src/unwind/cfi_program.c src/unwind/cursor.h \
	src/unwind/expression.c src/unwind/file.c src/unwind/mips.h src/unwind/module.h \
	src/unwind/row.h src/unwind/rules.c src/unwind/rules.h src/unwind/sample.h \
	src/unwind/shortcuts.c src/unwind/shortcuts.h src/unwind/stack.c src/unwind/stack.h \
	src/unwind/step.c src/unwind/system.c src/unwind/system.h src/unwind/tables.c \
	src/unwind/tables.h src/unwind/walk.c src/unwind/walk.h src/unwind/walk_libgcc.c \
	src/unwind/walker.h

noinst_LTLIBRARIES += libunwinder.la
libunwinder_la_SOURCES = $(UNWINDER_FILES)
libunwinder_la_CFLAGS = $(IN_PROGRAM_CFLAGS)

check_PROGRAMS += tests/unit/test_walk
tests_unit_test_walk_SOURCES = tests/unit/test_walk.c tests/unit/call_graph.c \
	tests/unit/call_graph.h $(UNWINDER_FILES)
tests_unit_test_walk_CFLAGS = $(IN_PROGRAM_CFLAGS) $(SANITIZE) $(GLIB_CFLAGS)
tests_unit_test_walk_LDADD = $(GLIB_LIBS)
