# SPDX-License-Identifier: MIT

pkginclude_HEADERS += tracepoints/memcaller/events.h tracepoints/memcaller/metrics.h \
	tracepoints/memcaller/tracepoints.h

lib_LTLIBRARIES += libmemcaller-tracepoints.la
libmemcaller_tracepoints_la_SOURCES = tracepoints/probes.c tracepoints/probes.h tracepoints/ops.h
libmemcaller_tracepoints_la_CFLAGS = $(AM_CFLAGS) -fvisibility=default \
	-fasynchronous-unwind-tables $(LTTNG_UST_CFLAGS)
libmemcaller_tracepoints_la_LIBADD = $(LTTNG_UST_LIBS)
libmemcaller_tracepoints_la_LDFLAGS = -version-info 1:0:0 -Wl,-z,now -Wl,-z,nodelete \
	-Wl,--version-script=$(srcdir)/tracepoints/probes.map
EXTRA_DIST += tracepoints/probes.map
