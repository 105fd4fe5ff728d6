# SPDX-License-Identifier: MIT

libcollector_la_SOURCES += \
	src/collector/perf/accesses.c src/collector/perf/accesses.h \
	src/collector/perf/audit.c src/collector/perf/audit.h \
	src/collector/perf/blocks.c src/collector/perf/blocks.h \
	src/collector/perf/events.c src/collector/perf/events.h \
	src/collector/perf/fault_cost.c src/collector/perf/fault_cost.h \
	src/collector/perf/faults.c src/collector/perf/faults.h \
	src/collector/perf/inheritance.c src/collector/perf/inheritance.h \
	src/collector/perf/kernel.c src/collector/perf/kernel.h \
	src/collector/perf/kernel_class.c src/collector/perf/kernel_class.h \
	src/collector/perf/modules.c src/collector/perf/modules.h \
	src/collector/perf/owners.c src/collector/perf/owners.h \
	src/collector/perf/perf.c src/collector/perf/perf.h \
	src/collector/perf/probe.c src/collector/perf/probe.h \
	src/collector/perf/process.c src/collector/perf/process.h \
	src/collector/perf/record.c src/collector/perf/record.h \
	src/collector/perf/ring.c src/collector/perf/ring.h \
	src/collector/perf/rows.c src/collector/perf/rows.h
libcollector_la_LIBADD += libcommon.la libunwinder.la -lm

check_PROGRAMS += tests/unit/test_kernel_class
tests_unit_test_kernel_class_SOURCES = tests/unit/test_kernel_class.c \
	src/collector/perf/kernel_class.c src/common/kallsyms.c analysis/output/kernel_phrases.c
tests_unit_test_kernel_class_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(SANITIZE)
tests_unit_test_kernel_class_LDADD = $(GLIB_LIBS)

check_PROGRAMS += tests/unit/test_throttle
tests_unit_test_throttle_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
tests_unit_test_throttle_LDADD = libcollector.la
