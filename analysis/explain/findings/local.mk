# SPDX-License-Identifier: MIT

# A file for each finding. Those of equal cost are reported in this order.
FINDING_FILES = \
	analysis/explain/findings/arena-growth.c \
	analysis/explain/findings/thread-stack-churn.c \
	analysis/explain/findings/fresh-buffers.c \
	analysis/explain/findings/small-io.c \
	analysis/explain/findings/realloc-growth.c \
	analysis/explain/findings/temporary-allocations.c \
	analysis/explain/findings/never-freed.c

libanalysis_la_SOURCES += $(FINDING_FILES) \
	analysis/explain/findings/diagnosis.h analysis/explain/findings/findings.c \
	analysis/explain/findings/suppressions.c analysis/explain/findings/tunables.c

BUILT_SOURCES += analysis/explain/findings/list.h
CLEANFILES += analysis/explain/findings/list.h

analysis/explain/findings/list.h: Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && echo '#define MC_DIAGNOSES(X)' \
		'$(patsubst %.c,X(mc_%),$(subst -,_,$(notdir $(FINDING_FILES))))' >$@
