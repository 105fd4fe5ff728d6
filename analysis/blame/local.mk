# SPDX-License-Identifier: MIT

libanalysis_la_SOURCES += \
	analysis/blame/blame.c analysis/blame/blame.h \
	analysis/blame/groups.c analysis/blame/groups.h \
	analysis/blame/labels.c analysis/blame/labels.h \
	analysis/blame/nesting.c analysis/blame/nesting.h \
	analysis/blame/noted.c analysis/blame/noted.h \
	analysis/blame/origin.c analysis/blame/origin.h \
	analysis/blame/select.c analysis/blame/select.h
