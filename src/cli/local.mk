# SPDX-License-Identifier: MIT

bin_PROGRAMS += memcaller
memcaller_SOURCES = \
	src/cli/commands.h \
	src/cli/doctor.c \
	src/cli/main.c \
	src/cli/record.c src/cli/record.h
memcaller_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
memcaller_LDADD = librecord.la

dist_man_MANS += docs/man/memcaller.1 docs/man/memcaller-doctor.1 docs/man/memcaller-exec.1 \
	docs/man/memcaller-record.1

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = src/cli/completion/memcaller

if ANALYSIS
memcaller_SOURCES += \
	src/cli/bundle.c \
	src/cli/diff.c \
	src/cli/held-output.c \
	src/cli/report.c \
	src/cli/run.c \
	src/cli/top.c
memcaller_CFLAGS += $(ANALYSIS_CFLAGS)
memcaller_LDADD += libtop.la libanalysis.la
dist_man_MANS += docs/man/memcaller-bundle.1 docs/man/memcaller-diff.1 docs/man/memcaller-run.1 \
	docs/man/memcaller-top.1
endif
