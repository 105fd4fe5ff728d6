# SPDX-License-Identifier: MIT

libanalysis_la_SOURCES += \
	analysis/read/aggregator/batches.c \
	analysis/read/aggregator/blocks.c \
	analysis/read/aggregator/calls.c \
	analysis/read/aggregator/coverage.c \
	analysis/read/aggregator/image.c analysis/read/aggregator/image.h \
	analysis/read/aggregator/aggregator.c analysis/read/aggregator/aggregator.h \
	analysis/read/aggregator/live.c analysis/read/aggregator/live.h \
	analysis/read/aggregator/peak.c \
	analysis/read/aggregator/piles.c analysis/read/aggregator/piles.h \
	analysis/read/aggregator/publish.c \
	analysis/read/aggregator/short-stacks.c \
	analysis/read/aggregator/totals.c
