# SPDX-License-Identifier: MIT

UNWINDER_FILES = \
	%D%/arch.h %D%/arch/arm.h %D%/arch/arm64.h %D%/arch/generic.h %D%/arch/i386.h \
	%D%/arch/mips.h %D%/arch/ppc64.h %D%/arch/riscv64.h %D%/arch/s390x.h %D%/arch/x86_64.h \
	%D%/cfi.c %D%/cfi.h %D%/cfi-program.c %D%/exidx.c %D%/expression.c %D%/file.c %D%/mips.h \
	%D%/mips-decode.c %D%/mips-frame.c %D%/mips-row.c %D%/module.h %D%/row.h %D%/rules.c \
	%D%/sample.h %D%/shortcuts.c %D%/shortcuts.h %D%/stack.c %D%/stack.h %D%/step.c \
	%D%/system.c %D%/system.h %D%/tables.c %D%/tables.h %D%/walk.c %D%/walk.h \
	%D%/walk-libgcc.c %D%/walker.h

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
