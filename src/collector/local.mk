# SPDX-License-Identifier: MIT

READER_FILES = src/collector/reader.c src/collector/reader.h src/collector/totals.c \
	src/collector/totals.h

noinst_LTLIBRARIES += libcollector.la
libcollector_la_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
libcollector_la_LIBADD = $(GLIB_LIBS) -lm
libcollector_la_SOURCES = $(READER_FILES) \
	src/collector/collector.c src/collector/collector.h \
	src/collector/emit.c \
	src/collector/execs.c src/collector/execs.h \
	src/collector/namespaced.c src/collector/namespaced.h \
	src/collector/observer.h src/collector/private.h \
	src/collector/segment.c src/collector/segment.h \
	src/collector/unrecorded.c src/collector/unrecorded.h

include src/collector/perf/local.mk
