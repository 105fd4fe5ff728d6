# SPDX-License-Identifier: MIT

READER_FILES = \
	%D%/image.c %D%/image.h %D%/reader.c %D%/reader.h %D%/rows.c %D%/rows.h %D%/stacks.c \
	%D%/stacks.h %D%/totals.c

noinst_LTLIBRARIES += libcollector.la
libcollector_la_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS)
libcollector_la_LIBADD = $(GLIB_LIBS) -lm
libcollector_la_SOURCES = \
	$(READER_FILES) src/record/recorder.c src/record/recorder.h %D%/batches.c \
	%D%/collector.c %D%/collector.h %D%/execs.c %D%/namespaced.c %D%/segment.c \
	%D%/unrecorded.c

include src/record/samplers/local.mk
