# SPDX-License-Identifier: MIT
# What both recording and analysis need.

noinst_LTLIBRARIES += libcommon.la
libcommon_la_SOURCES = \
	%D%/batch.c %D%/batch.h %D%/error.c %D%/error.h %D%/hash.h %D%/containers.h %D%/kallsyms.c \
	%D%/kallsyms.h %D%/metrics.c %D%/metrics.h %D%/names.c %D%/names.h %D%/notices.c \
	%D%/owners.c %D%/owners.h %D%/perf/record.c %D%/perf/record.h %D%/perf/tasks.c \
	%D%/perf/tasks.h %D%/options.c %D%/options.h %D%/proc.c %D%/proc.h %D%/regions.c \
	%D%/regions.h %D%/stack-tree.c %D%/stack-tree.h %D%/units.c %D%/units.h %D%/warnings.c \
	%D%/warnings.h
libcommon_la_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(ZSTD_CFLAGS)
libcommon_la_LIBADD = libbase.la $(GLIB_LIBS) $(ZSTD_LIBS) -lm

check_LTLIBRARIES += tests/unit/libcommon.la
tests_unit_libcommon_la_SOURCES = $(libcommon_la_SOURCES)
tests_unit_libcommon_la_CFLAGS = $(libcommon_la_CFLAGS) $(SANITIZE)
tests_unit_libcommon_la_LIBADD = $(libcommon_la_LIBADD)

check_PROGRAMS += tests/unit/test_batch tests/unit/test_common tests/unit/test_owners \
	tests/unit/test_regions
tests_unit_test_batch_CFLAGS = $(tests_unit_libcommon_la_CFLAGS)
tests_unit_test_batch_LDADD = tests/unit/libcommon.la
tests_unit_test_common_CFLAGS = $(tests_unit_libcommon_la_CFLAGS)
tests_unit_test_common_LDADD = tests/unit/libcommon.la
tests_unit_test_owners_CFLAGS = $(tests_unit_libcommon_la_CFLAGS)
tests_unit_test_owners_LDADD = tests/unit/libcommon.la
tests_unit_test_regions_CFLAGS = $(tests_unit_libcommon_la_CFLAGS)
tests_unit_test_regions_LDADD = tests/unit/libcommon.la
