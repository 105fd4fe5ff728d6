# SPDX-License-Identifier: MIT

libanalysis_la_SOURCES += \
	analysis/findings/arena_growth.c \
	analysis/findings/diagnosis.h \
	analysis/findings/findings.c \
	analysis/findings/findings.h \
	analysis/findings/fresh_buffers.c \
	analysis/findings/never_freed.c \
	analysis/findings/realloc_growth.c \
	analysis/findings/small_io.c \
	analysis/findings/suppressions.c \
	analysis/findings/suppressions.h \
	analysis/findings/temporary_allocations.c \
	analysis/findings/thread_stack_churn.c \
	analysis/findings/tunables.c \
	analysis/findings/tunables.h
