# SPDX-License-Identifier: MIT

libanalysis_la_SOURCES += \
	analysis/explain/findings/arena-growth.c \
	analysis/explain/findings/diagnosis.h \
	analysis/explain/findings/findings.c \
	analysis/explain/findings/findings.h \
	analysis/explain/findings/fresh-buffers.c \
	analysis/explain/findings/never-freed.c \
	analysis/explain/findings/realloc-growth.c \
	analysis/explain/findings/small-io.c \
	analysis/explain/findings/suppressions.c \
	analysis/explain/findings/suppressions.h \
	analysis/explain/findings/temporary-allocations.c \
	analysis/explain/findings/thread-stack-churn.c \
	analysis/explain/findings/tunables.c \
	analysis/explain/findings/tunables.h
