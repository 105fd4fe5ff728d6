# SPDX-License-Identifier: MIT

libanalysis_la_SOURCES += %D%/page.c

PAGE = $(srcdir)/analysis/report/page
PAGE_JS = $(PAGE)/data.js $(PAGE)/show.js $(PAGE)/tree.js $(PAGE)/flame.js \
	$(PAGE)/callers.js $(PAGE)/charts.js $(PAGE)/summary.js $(PAGE)/main.js
PAGE_FILES = $(PAGE)/embed $(PAGE)/head.html $(PAGE)/body.html $(PAGE)/style.css $(PAGE_JS)
BUILT_SOURCES += analysis/report/page/files.h
CLEANFILES += analysis/report/page/files.h
EXTRA_DIST += $(PAGE_FILES) analysis/report/page/tsconfig.json

analysis/report/page/files.h: $(PAGE_FILES)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && { \
		$(PAGE)/embed page_head $(PAGE)/head.html && \
		$(PAGE)/embed page_style $(PAGE)/style.css && \
		$(PAGE)/embed page_body $(PAGE)/body.html && \
		$(PAGE)/embed page_script $(PAGE_JS); } >$@.new && mv $@.new $@
