# SPDX-License-Identifier: MIT

UNWINDER_FILES = \
	src/unwind/arch.h src/unwind/arch/arm.h src/unwind/arch/arm64.h \
	src/unwind/arch/generic.h src/unwind/arch/i386.h src/unwind/arch/mips.h \
	src/unwind/arch/ppc64.h src/unwind/arch/riscv64.h src/unwind/arch/s390x.h \
	src/unwind/arch/x86_64.h src/unwind/cfi.c src/unwind/cfi.h src/unwind/cfi-program.c \
	src/unwind/exidx.c src/unwind/expression.c \
	src/unwind/file.c src/unwind/mips.h src/unwind/mips-decode.c \
	src/unwind/mips-frame.c src/unwind/mips-row.c src/unwind/module.h src/unwind/row.h \
	src/unwind/rules.c src/unwind/rules.h src/unwind/sample.h src/unwind/shortcuts.c \
	src/unwind/shortcuts.h src/unwind/stack.c src/unwind/stack.h src/unwind/step.c \
	src/unwind/system.c src/unwind/system.h src/unwind/tables.c src/unwind/tables.h \
	src/unwind/walk.c src/unwind/walk.h src/unwind/walk-libgcc.c src/unwind/walker.h

noinst_LTLIBRARIES += libunwinder.la
libunwinder_la_SOURCES = $(UNWINDER_FILES)
libunwinder_la_CFLAGS = $(IN_PROGRAM_CFLAGS)

# The unwinder under the sanitizers, with the stacks that its tests walk.
check_LTLIBRARIES += tests/unit/libunwinder.la
tests_unit_libunwinder_la_SOURCES = tests/unit/call_graph.c tests/unit/call_graph.h \
	$(UNWINDER_FILES)
tests_unit_libunwinder_la_CFLAGS = $(IN_PROGRAM_CFLAGS) $(SANITIZE) $(GLIB_CFLAGS)
tests_unit_libunwinder_la_LIBADD = libbase.la $(GLIB_LIBS)

check_PROGRAMS += tests/unit/test_sample tests/unit/test_walk
tests_unit_test_sample_CFLAGS = $(tests_unit_libunwinder_la_CFLAGS)
tests_unit_test_sample_LDADD = tests/unit/libunwinder.la
tests_unit_test_walk_CFLAGS = $(tests_unit_libunwinder_la_CFLAGS)
tests_unit_test_walk_LDADD = tests/unit/libunwinder.la
