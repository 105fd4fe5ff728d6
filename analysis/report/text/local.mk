# SPDX-License-Identifier: MIT

libanalysis_la_SOURCES += \
	%D%/accesses.c %D%/callers.c %D%/diff.c %D%/functions.c %D%/headline.c %D%/histogram.c \
	%D%/kernel-chains.c %D%/kernel-phrases.c %D%/notes.c %D%/overview.c %D%/reserved.c \
	%D%/source.c %D%/table.c %D%/terminal.c %D%/terminal.h %D%/text.c %D%/tree.c %D%/view.c \
	%D%/view.h

check_PROGRAMS += tests/unit/test_names
tests_unit_test_names_SOURCES = \
	tests/unit/test_names.c src/common/names.c %D%/table.c %D%/terminal.c src/common/units.c
tests_unit_test_names_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(SANITIZE)
tests_unit_test_names_LDADD = $(GLIB_LIBS)
