# SPDX-License-Identifier: MIT
# What may run anywhere, even inside a hook: no malloc and no GLib.

noinst_LTLIBRARIES += libbase.la
libbase_la_CFLAGS = $(IN_PROGRAM_CFLAGS) -include base/own-strings.h
libbase_la_SOURCES = \
	src/base/assert.h \
	src/base/build-id.h \
	src/base/bytes.h \
	src/base/compiler.h \
	src/base/cursor.h \
	src/base/file.c src/base/file.h \
	src/base/history.h \
	src/base/log.c src/base/log.h \
	src/base/own-strings.c src/base/own-strings.h \
	src/base/seccomp.c src/base/seccomp.h

check_PROGRAMS += tests/unit/test_log tests/unit/test_seccomp
tests_unit_test_log_SOURCES = tests/unit/test_log.c $(libbase_la_SOURCES)
tests_unit_test_log_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(SANITIZE)
tests_unit_test_log_LDADD = $(GLIB_LIBS)
tests_unit_test_seccomp_SOURCES = tests/unit/test_seccomp.c $(libbase_la_SOURCES)
tests_unit_test_seccomp_CFLAGS = $(tests_unit_test_log_CFLAGS)
tests_unit_test_seccomp_LDADD = $(GLIB_LIBS)
