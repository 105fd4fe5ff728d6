# SPDX-License-Identifier: MIT
# One make process builds everything; each folder describes itself in its local.mk.

ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir)/include -I$(srcdir)/tracepoints \
	-I$(srcdir)/src -I$(srcdir)/analysis
AM_CFLAGS = -std=gnu11 -Wall -Wextra $(WERROR) -fvisibility=hidden

# Code that runs inside the traced program must not call what it wraps, and is unwound through.
# A vector load of two words that were just stored apart stalls the walk.
IN_PROGRAM_CFLAGS = $(AM_CFLAGS) -fno-builtin -U_FORTIFY_SOURCE -fasynchronous-unwind-tables \
	-fno-tree-slp-vectorize $(UNWIND_CFLAGS)

# Unit tests are built with these, from the sources that they test.
SANITIZE = -fsanitize=address,undefined -fno-sanitize-recover=all -DMC_DEBUG=1

pkgconfigdir = $(libdir)/pkgconfig
plugindir = $(libdir)/babeltrace2/plugins

bin_PROGRAMS =
check_LTLIBRARIES =
check_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
plugin_LTLIBRARIES =
pkginclude_HEADERS =
pkgconfig_DATA =
dist_man_MANS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = CHANGELOG.md CONTRIBUTING.md LICENSE README.md examples quickstart \
	.ci/run .clang-format .clang-tidy ruff.toml
PHONY =

include tracepoints/local.mk
include src/base/local.mk
include src/unwind/local.mk
include src/runtime/local.mk
include src/shim/local.mk
include src/common/local.mk
include src/record/local.mk
if ANALYSIS
include analysis/local.mk
endif
include src/cli/local.mk
include tests/local.mk
include tests/cross/local.mk
include docs/local.mk
include packaging/local.mk

# A library must also lose the sources that were taken off its list.
$(noinst_LTLIBRARIES) $(check_LTLIBRARIES): Makefile

.PHONY: $(PHONY)
