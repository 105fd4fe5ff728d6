# SPDX-License-Identifier: MIT

librecord_la_SOURCES += \
	%D%/buffers.c %D%/daemon.c %D%/daemon.h %D%/identity.c %D%/relay.c %D%/services.c \
	%D%/session.c %D%/session.h %D%/supervisor.c %D%/supervisor.h %D%/users-sessions.c \
	%D%/wait-pages.c

lib_LTLIBRARIES += libmemcaller-gate.la
libmemcaller_gate_la_SOURCES = src/record/session/peer-filter.c src/record/session/peer-filter.h
libmemcaller_gate_la_LDFLAGS = -avoid-version -Wl,-z,defs

check_PROGRAMS += tests/unit/test_buffers
tests_unit_test_buffers_SOURCES = tests/unit/test_buffers.c src/record/session/buffers.c
tests_unit_test_buffers_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(SANITIZE)
tests_unit_test_buffers_LDADD = $(GLIB_LIBS)
