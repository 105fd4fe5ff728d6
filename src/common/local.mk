# SPDX-License-Identifier: MIT
# What both recording and analysis need.

noinst_LTLIBRARIES += libcommon.la
libcommon_la_SOURCES = \
	src/common/batch.c src/common/batch.h \
	src/common/error.c src/common/error.h \
	src/common/hash.h \
	src/common/kallsyms.c src/common/kallsyms.h \
	src/common/metrics.c src/common/metrics.h \
	src/common/names.c src/common/names.h \
	src/common/notices.c src/common/notices.h \
	src/common/owners.c src/common/owners.h \
	src/common/perf/record.c src/common/perf/record.h \
	src/common/perf/tasks.c src/common/perf/tasks.h \
	src/common/options.c src/common/options.h \
	src/common/proc.c src/common/proc.h \
	src/common/reasons.h \
	src/common/regions.c src/common/regions.h \
	src/common/stack-tree.c src/common/stack-tree.h \
	src/common/units.c src/common/units.h \
	src/common/warnings.c src/common/warnings.h
libcommon_la_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(ZSTD_CFLAGS)
libcommon_la_LIBADD = libbase.la $(GLIB_LIBS) $(ZSTD_LIBS) -lm

check_PROGRAMS += tests/unit/test_regions
tests_unit_test_regions_SOURCES = tests/unit/test_regions.c src/common/regions.c
tests_unit_test_regions_CFLAGS = $(libcommon_la_CFLAGS) $(SANITIZE)
tests_unit_test_regions_LDADD = $(GLIB_LIBS)

check_PROGRAMS += tests/unit/test_owners
tests_unit_test_owners_SOURCES = tests/unit/test_owners.c src/common/owners.c src/common/regions.c
tests_unit_test_owners_CFLAGS = $(libcommon_la_CFLAGS) $(SANITIZE)
tests_unit_test_owners_LDADD = $(GLIB_LIBS)

check_PROGRAMS += tests/unit/test_batch
tests_unit_test_batch_SOURCES = tests/unit/test_batch.c src/common/batch.c
tests_unit_test_batch_CFLAGS = $(libcommon_la_CFLAGS) $(SANITIZE)
tests_unit_test_batch_LDADD = libcommon.la

check_PROGRAMS += tests/unit/test_common
tests_unit_test_common_SOURCES = tests/unit/test_common.c src/common/metrics.c \
	src/common/stack-tree.c src/common/warnings.c
tests_unit_test_common_CFLAGS = $(libcommon_la_CFLAGS) $(SANITIZE)
tests_unit_test_common_LDADD = $(GLIB_LIBS) -lm
