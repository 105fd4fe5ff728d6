# SPDX-License-Identifier: MIT

libanalysis_la_SOURCES += \
	analysis/report/text/accesses.c \
	analysis/report/text/callers.c \
	analysis/report/text/diff.c \
	analysis/report/text/functions.c analysis/report/text/functions.h \
	analysis/report/text/headline.c \
	analysis/report/text/histogram.c \
	analysis/report/text/inclusive.c \
	analysis/report/text/kernel-chains.c \
	analysis/report/text/kernel-phrases.c analysis/report/text/kernel-phrases.h \
	analysis/report/text/notes.c \
	analysis/report/text/overview.c analysis/report/text/reserved.c \
	analysis/report/text/source.c \
	analysis/report/text/table.c analysis/report/text/table.h \
	analysis/report/text/terminal.c analysis/report/text/terminal.h \
	analysis/report/text/text.c \
	analysis/report/text/tree.c \
	analysis/report/text/view.c \
	analysis/report/text/view.h

check_PROGRAMS += tests/unit/test_names
tests_unit_test_names_SOURCES = tests/unit/test_names.c src/common/names.c \
	analysis/report/text/table.c analysis/report/text/terminal.c src/common/units.c \
	src/common/printable.c
tests_unit_test_names_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(SANITIZE)
tests_unit_test_names_LDADD = $(GLIB_LIBS)
