# SPDX-License-Identifier: MIT

libanalysis_la_SOURCES += \
	analysis/ledger/blocks.c \
	analysis/ledger/calls.c \
	analysis/ledger/coverage.c \
	analysis/ledger/image.c analysis/ledger/image.h \
	analysis/ledger/ledger.c analysis/ledger/ledger.h \
	analysis/ledger/live.c analysis/ledger/live.h \
	analysis/ledger/peak.c \
	analysis/ledger/piles.c analysis/ledger/piles.h \
	analysis/ledger/publish.c \
	analysis/ledger/short_stacks.c \
	analysis/ledger/totals.c
