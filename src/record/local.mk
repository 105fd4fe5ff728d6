# SPDX-License-Identifier: MIT
# Recording, from outside the program.

noinst_LTLIBRARIES += librecord.la
librecord_la_SOURCES = src/record/system.c src/record/system.h
librecord_la_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(LTTNG_CTL_CFLAGS) $(LTTNG_UST_CFLAGS)
librecord_la_LIBADD = libcollector.la $(LTTNG_CTL_LIBS)

include src/record/collector/local.mk
include src/record/session/local.mk
include src/record/target/local.mk
