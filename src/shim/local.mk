# SPDX-License-Identifier: MIT

pkginclude_HEADERS += include/memcaller/memcaller.h

# Both libraries hold the whole runtime, so that a preloaded hook makes no call across libraries.
SHIM_FILES = \
	src/base/own-strings.c \
	src/shim/api.c \
	src/shim/copy.c \
	src/shim/descriptors.c \
	src/shim/exec.c \
	src/shim/heap.c src/shim/heap.h src/shim/heap-table.h \
	src/shim/hook.h \
	src/shim/patch.c src/shim/patch.h \
	src/shim/process.c \
	src/shim/start.c \
	src/shim/system.c
SHIM_COMPILE_FLAGS = $(IN_PROGRAM_CFLAGS) -fexceptions -fno-plt
SHIM_LINK_FLAGS = -Wl,-z,now -Wl,-z,nodelete -Wl,-z,defs \
	-Wl,--version-script=$(srcdir)/src/shim/exports.map
EXTRA_DIST += src/shim/exports.map

lib_LTLIBRARIES += libmemcaller.la
libmemcaller_la_SOURCES = $(SHIM_FILES)
libmemcaller_la_CFLAGS = $(SHIM_COMPILE_FLAGS)
libmemcaller_la_LIBADD = libruntime.la
libmemcaller_la_LDFLAGS = $(SHIM_LINK_FLAGS) -version-info 0:0:0

lib_LTLIBRARIES += libmemcaller-preload.la
libmemcaller_preload_la_SOURCES = $(SHIM_FILES) src/shim/operators.c
libmemcaller_preload_la_CFLAGS = $(SHIM_COMPILE_FLAGS) -DMC_PRELOAD
libmemcaller_preload_la_LIBADD = libruntime.la
libmemcaller_preload_la_LDFLAGS = $(SHIM_LINK_FLAGS) -avoid-version

lib_LIBRARIES = libmemcaller-wrap.a
libmemcaller_wrap_a_SOURCES = src/shim/wrap-heap.c src/shim/wrap-operators.c
libmemcaller_wrap_a_CFLAGS = $(IN_PROGRAM_CFLAGS) -fPIC -fno-plt -fno-lto

inlinedir = $(pkgincludedir)/inline
inlinesysdir = $(inlinedir)/sys
inline_HEADERS = \
	include/memcaller/inline/cstdlib \
	include/memcaller/inline/memcaller-inline.h \
	include/memcaller/inline/stdlib.h \
	include/memcaller/inline/string.h \
	include/memcaller/inline/strings.h \
	include/memcaller/inline/unistd.h \
	include/memcaller/inline/wchar.h
inlinesys_HEADERS = include/memcaller/inline/sys/mman.h

PC_FILES = memcaller.pc memcaller-inline.pc memcaller-tracepoints.pc memcaller-wrap.pc
pkgconfig_DATA += $(PC_FILES)
CLEANFILES += $(PC_FILES)
EXTRA_DIST += $(PC_FILES:%=src/shim/pkgconfig/%.in)

# The paths are relative, so that a prefix can be moved. The libraries say what can be wrapped.
$(PC_FILES): %.pc: src/shim/pkgconfig/%.pc.in libmemcaller.la libmemcaller-wrap.a
	$(AM_V_GEN)wrap=$$($(NM) -g .libs/libmemcaller.so libmemcaller-wrap.a | \
		sed -n 's/^[0-9a-f]* [TD] __wrap_/,--wrap=/p' | sort -u | tr -d '\n'); \
	{ echo 'libdir=$${pcfiledir}/..'; \
	  echo "includedir=\$${libdir}/$$(realpath -ms --relative-to='$(libdir)' '$(includedir)')"; \
	  echo; echo 'Version: $(VERSION)'; \
	  sed "s/@WRAP_FLAGS@/-Wl$$wrap/" $<; } >$@
dist_man_MANS += docs/man/memcaller.3
