# SPDX-License-Identifier: MIT

libanalysis_la_SOURCES += \
	analysis/explain/blame.c analysis/explain/blame.h \
	analysis/explain/diff.c analysis/explain/diff.h \
	analysis/explain/groups.c analysis/explain/groups.h \
	analysis/explain/labels.c analysis/explain/labels.h \
	analysis/explain/nesting.c analysis/explain/nesting.h \
	analysis/explain/noted.c analysis/explain/noted.h \
	analysis/explain/origin.c analysis/explain/origin.h \
	analysis/explain/select.c analysis/explain/select.h
