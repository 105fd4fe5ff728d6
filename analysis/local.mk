# SPDX-License-Identifier: MIT
# One library holds the whole analysis; the plugin and the command both link it.

noinst_LTLIBRARIES += libanalysis.la
libanalysis_la_SOURCES =
libanalysis_la_CFLAGS = $(AM_CFLAGS) $(ANALYSIS_CFLAGS)
libanalysis_la_LIBADD = $(ANALYSIS_LIBS)

# Each folder adds its sources to libanalysis_la_SOURCES, and what they need to these.
ANALYSIS_CFLAGS = $(GLIB_CFLAGS)
ANALYSIS_LIBS = $(GLIB_LIBS) -lm

include analysis/model/local.mk
include analysis/ledger/local.mk
include analysis/traces/local.mk
include analysis/access/local.mk
include analysis/blame/local.mk
include analysis/findings/local.mk
include analysis/diff/local.mk
include analysis/top/local.mk
include analysis/output/local.mk
include analysis/output/text/local.mk
include analysis/plugin/local.mk
include analysis/symbols/local.mk
