# SPDX-License-Identifier: MIT

bin_PROGRAMS += memcaller
memcaller_SOURCES = %D%/commands.h %D%/doctor.c %D%/main.c %D%/record.c
memcaller_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
memcaller_LDADD = librecord.la

dist_man_MANS += docs/man/memcaller.1 docs/man/memcaller-doctor.1 docs/man/memcaller-exec.1 \
	docs/man/memcaller-record.1

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = src/cli/completion/memcaller

if ANALYSIS
memcaller_SOURCES += %D%/bundle.c %D%/diff.c %D%/held-output.c %D%/report.c %D%/run.c %D%/top.c
memcaller_CFLAGS += $(ANALYSIS_CFLAGS)
memcaller_LDADD += libtop.la libanalysis.la
dist_man_MANS += docs/man/memcaller-bundle.1 docs/man/memcaller-diff.1 docs/man/memcaller-run.1 \
	docs/man/memcaller-top.1
endif
