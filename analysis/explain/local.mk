# SPDX-License-Identifier: MIT

libanalysis_la_SOURCES += \
	analysis/explain/blame.c \
	analysis/explain/diff.c analysis/explain/diff.h \
	analysis/explain/explain.c analysis/explain/explain.h \
	analysis/explain/groups.c analysis/explain/groups.h \
	analysis/explain/labels.c analysis/explain/labels.h \
	analysis/explain/nesting.c \
	analysis/explain/noted.c \
	analysis/explain/ranking.c analysis/explain/ranking.h \
	analysis/explain/select.c \
	analysis/explain/steps.h

check_PROGRAMS += tests/unit/test_model
tests_unit_test_model_SOURCES = tests/unit/test_model.c $(MODEL_SOURCES) \
	analysis/explain/blame.c analysis/explain/groups.c analysis/explain/labels.c \
	analysis/explain/nesting.c analysis/explain/ranking.c analysis/explain/select.c
tests_unit_test_model_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(SANITIZE)
tests_unit_test_model_LDADD = libcommon.la
