# SPDX-License-Identifier: MIT
# Page faults, kernel time and memory accesses, watched through perf_event.

libcollector_la_SOURCES += \
	%D%/accesses.c %D%/audit.c %D%/availability.c %D%/blocks.c %D%/events.c \
	%D%/events.h %D%/fault-cost.c %D%/faults.c %D%/kernel.c %D%/kernel-class.c %D%/modules.c \
	%D%/modules.h %D%/process.c %D%/private.h %D%/ring.c %D%/rows.c %D%/rows.h %D%/samplers.c \
	%D%/samplers.h
libcollector_la_LIBADD += libcommon.la libunwinder.la -lm

check_PROGRAMS += tests/unit/test_kernel_class
tests_unit_test_kernel_class_SOURCES = tests/unit/test_kernel_class.c %D%/kernel-class.c \
	src/common/kallsyms.c analysis/report/text/kernel-phrases.c
tests_unit_test_kernel_class_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(SANITIZE)
tests_unit_test_kernel_class_LDADD = libcommon.la

check_PROGRAMS += tests/unit/test_throttle
tests_unit_test_throttle_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
tests_unit_test_throttle_LDADD = libcollector.la
