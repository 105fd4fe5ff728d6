# SPDX-License-Identifier: MIT

bin_PROGRAMS += memcaller
memcaller_SOURCES = src/cli/commands.c src/cli/commands.h src/cli/main.c \
	src/cli/doctor.c src/cli/exec.c src/cli/record.c src/cli/system.c src/cli/system.h \
	src/cli/daemon/buffers.c src/cli/daemon/buffers.h \
	src/cli/daemon/daemon.c src/cli/daemon/daemon.h \
	src/cli/daemon/identity.c src/cli/daemon/identity.h \
	src/cli/daemon/keeper.c src/cli/daemon/keeper.h \
	src/cli/daemon/relay.c src/cli/daemon/relay.h \
	src/cli/daemon/services.c src/cli/daemon/services.h \
	src/cli/daemon/session.c src/cli/daemon/session.h \
	src/cli/daemon/users_sessions.c src/cli/daemon/users_sessions.h \
	src/cli/daemon/wait_pages.c src/cli/daemon/wait_pages.h \
	src/cli/launch/launch.c src/cli/launch/launch.h \
	src/cli/launch/options.c src/cli/launch/options.h \
	src/cli/launch/program.c src/cli/launch/program.h \
	src/cli/launch/signals.c src/cli/launch/signals.h \
	src/cli/launch/trace_folder.c src/cli/launch/trace_folder.h \
	src/cli/launch/users_preload.c src/cli/launch/users_preload.h
memcaller_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(LTTNG_CTL_CFLAGS) $(LTTNG_UST_CFLAGS)
memcaller_LDADD = libcollector.la $(GLIB_LIBS) $(LTTNG_CTL_LIBS)

lib_LTLIBRARIES += libmemcaller-gate.la
libmemcaller_gate_la_SOURCES = src/cli/daemon/gate.c src/cli/daemon/gate.h
libmemcaller_gate_la_LDFLAGS = -avoid-version -Wl,-z,defs

check_PROGRAMS += tests/unit/test_buffers
tests_unit_test_buffers_SOURCES = tests/unit/test_buffers.c src/cli/daemon/buffers.c
tests_unit_test_buffers_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(SANITIZE)
tests_unit_test_buffers_LDADD = $(GLIB_LIBS)

dist_man_MANS += docs/man/memcaller.1 docs/man/memcaller-doctor.1 docs/man/memcaller-exec.1 \
	docs/man/memcaller-record.1

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = src/cli/completion/memcaller

if ANALYSIS
memcaller_SOURCES += src/cli/run.c
dist_man_MANS += docs/man/memcaller-run.1
dist_man_MANS += docs/man/memcaller-bundle.1
memcaller_CFLAGS += $(ANALYSIS_CFLAGS)
memcaller_LDADD += libtop.la libanalysis.la
memcaller_SOURCES += src/cli/diff.c src/cli/top.c src/cli/held_output.c src/cli/held_output.h
dist_man_MANS += docs/man/memcaller-diff.1 docs/man/memcaller-top.1
memcaller_SOURCES += src/cli/report.c
memcaller_SOURCES += src/cli/bundle.c
endif
