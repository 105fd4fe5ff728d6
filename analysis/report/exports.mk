# SPDX-License-Identifier: MIT
# The exports for other tools, and the HTML page.

libanalysis_la_SOURCES += \
	analysis/report/callgrind.c \
	analysis/report/export.c analysis/report/export.h \
	analysis/report/folded.c \
	analysis/report/pprof.c
ANALYSIS_CFLAGS += $(PROTOBUF_C_CFLAGS)
ANALYSIS_LIBS += $(PROTOBUF_C_LIBS)

PPROF_CODEC = analysis/report/pprof.pb-c.c analysis/report/pprof.pb-c.h
nodist_libanalysis_la_SOURCES = $(PPROF_CODEC)
BUILT_SOURCES += $(PPROF_CODEC)
CLEANFILES += $(PPROF_CODEC)
EXTRA_DIST += analysis/report/pprof.proto

# A pattern rule makes all its targets in one run.
%.pb-c.c %.pb-c.h: %.proto
	$(AM_V_GEN)$(PROTOC_C) --proto_path=$(srcdir) --c_out=. $(srcdir)/$*.proto

libanalysis_la_SOURCES += \
	analysis/report/html.c analysis/report/html.h \
	analysis/report/html-stacks.c analysis/report/html-stacks.h

PAGE = $(srcdir)/analysis/report/page
PAGE_JS = $(PAGE)/data.js $(PAGE)/show.js $(PAGE)/tree.js $(PAGE)/flame.js \
	$(PAGE)/callers.js $(PAGE)/charts.js $(PAGE)/summary.js $(PAGE)/main.js
BUILT_SOURCES += analysis/report/page-files.h
CLEANFILES += analysis/report/page-files.h
EXTRA_DIST += analysis/report/page

analysis/report/page-files.h: $(PAGE)/embed $(PAGE)/head.html $(PAGE)/body.html \
		$(PAGE)/style.css $(PAGE_JS)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && { \
		$(PAGE)/embed page_head $(PAGE)/head.html && \
		$(PAGE)/embed page_style $(PAGE)/style.css && \
		$(PAGE)/embed page_body $(PAGE)/body.html && \
		$(PAGE)/embed page_script $(PAGE_JS); } >$@.new && mv $@.new $@
