# SPDX-License-Identifier: MIT
# Page faults, kernel time and memory accesses, watched through perf_event.

libcollector_la_SOURCES += \
	src/record/samplers/accesses.c \
	src/record/samplers/audit.c src/record/samplers/audit.h \
	src/record/samplers/availability.c \
	src/record/samplers/blocks.c \
	src/record/samplers/events.c src/record/samplers/events.h \
	src/record/samplers/fault-cost.c \
	src/record/samplers/faults.c src/record/samplers/faults.h \
	src/record/samplers/kernel.c \
	src/record/samplers/kernel-class.c src/record/samplers/kernel-class.h \
	src/record/samplers/modules.c src/record/samplers/modules.h \
	src/record/samplers/process.c src/record/samplers/process.h \
	src/record/samplers/ring.c src/record/samplers/ring.h \
	src/record/samplers/rows.c src/record/samplers/rows.h \
	src/record/samplers/samplers.c src/record/samplers/samplers.h
libcollector_la_LIBADD += libcommon.la libunwinder.la -lm

check_PROGRAMS += tests/unit/test_kernel_class
tests_unit_test_kernel_class_SOURCES = tests/unit/test_kernel_class.c \
	src/record/samplers/kernel-class.c src/common/kallsyms.c analysis/report/text/kernel-phrases.c
tests_unit_test_kernel_class_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(SANITIZE)
tests_unit_test_kernel_class_LDADD = libcommon.la

check_PROGRAMS += tests/unit/test_throttle
tests_unit_test_throttle_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
tests_unit_test_throttle_LDADD = libcollector.la
