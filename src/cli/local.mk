# SPDX-License-Identifier: MIT

bin_PROGRAMS += memcaller
memcaller_SOURCES = src/cli/commands.c src/cli/commands.h src/cli/main.c
memcaller_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
memcaller_LDADD = $(GLIB_LIBS)

if ANALYSIS
memcaller_CFLAGS += $(ANALYSIS_CFLAGS)
memcaller_LDADD += libanalysis.la
memcaller_SOURCES += src/cli/report.c
endif
