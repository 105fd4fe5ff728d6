# SPDX-License-Identifier: MIT
# The exports for other tools, and the HTML page.

libanalysis_la_SOURCES += \
	analysis/output/callgrind.c \
	analysis/output/export.c analysis/output/export.h \
	analysis/output/folded.c \
	analysis/output/pprof.c
ANALYSIS_CFLAGS += $(PROTOBUF_C_CFLAGS)
ANALYSIS_LIBS += $(PROTOBUF_C_LIBS)

PPROF_CODEC = analysis/output/pprof.pb-c.c analysis/output/pprof.pb-c.h
nodist_libanalysis_la_SOURCES = $(PPROF_CODEC)
BUILT_SOURCES += $(PPROF_CODEC)
CLEANFILES += $(PPROF_CODEC)
EXTRA_DIST += analysis/output/pprof.proto

# A pattern rule makes all its targets in one run.
%.pb-c.c %.pb-c.h: %.proto
	$(AM_V_GEN)$(PROTOC_C) --proto_path=$(srcdir) --c_out=. $(srcdir)/$*.proto
