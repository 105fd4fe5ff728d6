# SPDX-License-Identifier: MIT

librecord_la_SOURCES += \
	src/record/session/buffers.c src/record/session/buffers.h \
	src/record/session/daemon.c src/record/session/daemon.h \
	src/record/session/identity.c \
	src/record/session/relay.c src/record/session/relay.h \
	src/record/session/services.c src/record/session/services.h \
	src/record/session/session.c src/record/session/session.h \
	src/record/session/supervisor.c src/record/session/supervisor.h \
	src/record/session/users-sessions.c \
	src/record/session/wait-pages.c

lib_LTLIBRARIES += libmemcaller-gate.la
libmemcaller_gate_la_SOURCES = src/record/session/peer-filter.c src/record/session/peer-filter.h
libmemcaller_gate_la_LDFLAGS = -avoid-version -Wl,-z,defs

check_PROGRAMS += tests/unit/test_buffers
tests_unit_test_buffers_SOURCES = tests/unit/test_buffers.c src/record/session/buffers.c
tests_unit_test_buffers_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(SANITIZE)
tests_unit_test_buffers_LDADD = $(GLIB_LIBS)
