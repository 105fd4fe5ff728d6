# SPDX-License-Identifier: MIT

libanalysis_la_SOURCES += \
	analysis/output/text/callers.c \
	analysis/output/text/headline.c \
	analysis/output/text/histogram.c \
	analysis/output/text/inclusive.c \
	analysis/output/text/kernel_chains.c \
	analysis/output/text/notes.c \
	analysis/output/text/overview.c \
	analysis/output/text/reserved.c \
	analysis/output/text/reserved.h \
	analysis/output/text/source.c \
	analysis/output/text/text.c \
	analysis/output/text/text.h \
	analysis/output/text/tree.c \
	analysis/output/text/view.c \
	analysis/output/text/view.h

check_PROGRAMS += tests/unit/test_names
tests_unit_test_names_SOURCES = tests/unit/test_names.c analysis/output/names.c \
	analysis/output/table.c analysis/output/terminal.c analysis/output/units.c \
	src/common/printable.c
tests_unit_test_names_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(SANITIZE)
tests_unit_test_names_LDADD = $(GLIB_LIBS)
