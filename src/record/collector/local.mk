# SPDX-License-Identifier: MIT

READER_FILES = \
	src/record/collector/image.c src/record/collector/image.h \
	src/record/collector/reader.c src/record/collector/reader.h \
	src/record/collector/rows.c src/record/collector/rows.h \
	src/record/collector/stacks.c src/record/collector/stacks.h \
	src/record/collector/totals.c src/record/collector/totals.h

noinst_LTLIBRARIES += libcollector.la
libcollector_la_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
libcollector_la_LIBADD = $(GLIB_LIBS) -lm
libcollector_la_SOURCES = $(READER_FILES) \
	src/record/recorder.c src/record/recorder.h \
	src/record/collector/batches.c src/record/collector/batches.h \
	src/record/collector/collector.c src/record/collector/collector.h \
	src/record/collector/execs.c src/record/collector/execs.h \
	src/record/collector/namespaced.c \
	src/record/collector/segment.c src/record/collector/segment.h \
	src/record/collector/unrecorded.c

include src/record/samplers/local.mk
