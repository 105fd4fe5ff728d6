# SPDX-License-Identifier: MIT

libanalysis_la_SOURCES += \
	%D%/blame.c %D%/diff.c %D%/diff.h %D%/explain.c %D%/explain.h %D%/groups.c %D%/groups.h \
	%D%/labels.c %D%/labels.h %D%/nesting.c %D%/noted.c %D%/select.c

check_PROGRAMS += tests/unit/test_model
tests_unit_test_model_SOURCES = \
	tests/unit/test_model.c $(MODEL_SOURCES) %D%/blame.c %D%/groups.c %D%/labels.c \
	%D%/nesting.c %D%/select.c
tests_unit_test_model_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(SANITIZE)
tests_unit_test_model_LDADD = libcommon.la
