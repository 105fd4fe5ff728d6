# SPDX-License-Identifier: MIT

bin_PROGRAMS += memcaller
memcaller_SOURCES = src/cli/commands.c src/cli/commands.h src/cli/main.c \
	src/cli/doctor.c src/cli/exec.c src/cli/record.c src/record/system.c src/record/system.h \
	src/record/session/buffers.c src/record/session/buffers.h \
	src/record/session/daemon.c src/record/session/daemon.h \
	src/record/session/identity.c src/record/session/identity.h \
	src/record/session/supervisor.c src/record/session/supervisor.h \
	src/record/session/relay.c src/record/session/relay.h \
	src/record/session/services.c src/record/session/services.h \
	src/record/session/session.c src/record/session/session.h \
	src/record/session/users-sessions.c src/record/session/users-sessions.h \
	src/record/session/wait-pages.c src/record/session/wait-pages.h \
	src/record/target/launch.c src/record/target/launch.h \
	src/record/target/options.c src/record/target/options.h \
	src/record/target/program.c src/record/target/program.h \
	src/record/target/signals.c src/record/target/signals.h \
	src/record/target/trace-folder.c src/record/target/trace-folder.h \
	src/record/target/users-preload.c src/record/target/users-preload.h
memcaller_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(LTTNG_CTL_CFLAGS) $(LTTNG_UST_CFLAGS)
memcaller_LDADD = libcollector.la $(GLIB_LIBS) $(LTTNG_CTL_LIBS)

lib_LTLIBRARIES += libmemcaller-gate.la
libmemcaller_gate_la_SOURCES = src/record/session/gate.c src/record/session/gate.h
libmemcaller_gate_la_LDFLAGS = -avoid-version -Wl,-z,defs

check_PROGRAMS += tests/unit/test_buffers
tests_unit_test_buffers_SOURCES = tests/unit/test_buffers.c src/record/session/buffers.c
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
memcaller_SOURCES += src/cli/diff.c src/cli/top.c src/cli/held-output.c src/cli/held-output.h
dist_man_MANS += docs/man/memcaller-diff.1 docs/man/memcaller-top.1
memcaller_SOURCES += src/cli/report.c
memcaller_SOURCES += src/cli/bundle.c
endif
