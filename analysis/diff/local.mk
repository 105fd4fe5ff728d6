# SPDX-License-Identifier: MIT

libanalysis_la_SOURCES += analysis/diff/compare.c analysis/diff/compare.h analysis/diff/json.c \
	analysis/diff/text.c
