# SPDX-License-Identifier: MIT
# What may run anywhere, even inside a hook: no malloc and no GLib.

noinst_LTLIBRARIES += libbase.la
libbase_la_CFLAGS = $(IN_PROGRAM_CFLAGS) -include base/own-strings.h
libbase_la_SOURCES = \
	%D%/build-id.h %D%/bytes.h %D%/compiler.h %D%/cursor.h %D%/file.c %D%/file.h %D%/history.h \
	%D%/log.c %D%/log.h %D%/own-strings.c %D%/own-strings.h %D%/seccomp.c %D%/seccomp.h

check_PROGRAMS += tests/unit/test_log tests/unit/test_seccomp
tests_unit_test_log_SOURCES = tests/unit/test_log.c $(libbase_la_SOURCES)
tests_unit_test_log_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(SANITIZE)
tests_unit_test_log_LDADD = $(GLIB_LIBS)
tests_unit_test_seccomp_SOURCES = tests/unit/test_seccomp.c $(libbase_la_SOURCES)
tests_unit_test_seccomp_CFLAGS = $(tests_unit_test_log_CFLAGS)
tests_unit_test_seccomp_LDADD = $(GLIB_LIBS)
