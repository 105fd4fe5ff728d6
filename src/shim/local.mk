# SPDX-License-Identifier: MIT

pkginclude_HEADERS += include/memcaller/disabled.h include/memcaller/memcaller.h

SHIM_LINK_FLAGS = -Wl,-z,now -Wl,-z,nodelete -Wl,-z,defs \
	-Wl,--version-script=$(srcdir)/src/shim/exports.map
EXTRA_DIST += src/shim/exports.map

# The whole runtime is in this one library, so that a hook makes no call across libraries.
lib_LTLIBRARIES += libmemcaller-preload.la
libmemcaller_preload_la_SOURCES = \
	%D%/api.c %D%/bind.c %D%/copy.c %D%/descriptors.c %D%/exec.c %D%/exec-target.c %D%/heap.c \
	%D%/heap.h %D%/heap-table.h %D%/hook.h %D%/shim.h %D%/locking.c %D%/operators.c \
	%D%/patch.c %D%/process.c %D%/sandbox.c %D%/start.c %D%/system.c %D%/threads.c
libmemcaller_preload_la_CFLAGS = $(IN_PROGRAM_CFLAGS) -fexceptions -fno-plt \
	-include base/own-strings.h
libmemcaller_preload_la_LIBADD = libruntime.la
libmemcaller_preload_la_LDFLAGS = $(SHIM_LINK_FLAGS) -avoid-version

lib_LTLIBRARIES += libmemcaller.la
libmemcaller_la_SOURCES = src/shim/filter.c
libmemcaller_la_LDFLAGS = $(SHIM_LINK_FLAGS) -version-info 1:0:0 \
	-Wl,--auxiliary=libmemcaller-preload.so -Wl,--enable-new-dtags '-Wl,-rpath,$$ORIGIN'

# This one is empty. It lets a link with -static go on untraced, as configure's probes expect.
lib_LIBRARIES = libmemcaller.a
libmemcaller_a_SOURCES =

lib_LIBRARIES += libmemcaller-wrap.a
libmemcaller_wrap_a_SOURCES = src/shim/wrap-heap.c src/shim/wrap-operators.c
libmemcaller_wrap_a_CFLAGS = $(IN_PROGRAM_CFLAGS) -fPIC -fno-plt -fno-lto

inlinedir = $(pkgincludedir)/inline
inline_HEADERS = \
	include/memcaller/inline/memcaller-inline.h \
	include/memcaller/inline/string.h \
	include/memcaller/inline/strings.h

# An overlay that an earlier installation left would be found in front of libc's header.
install-data-local:
	test ! -d '$(DESTDIR)$(inlinedir)' || find '$(DESTDIR)$(inlinedir)' -mindepth 1 \
		$(addprefix ! -name ,$(notdir $(inline_HEADERS))) -delete

PC_FILES = memcaller.pc memcaller-inline.pc memcaller-tracepoints.pc memcaller-wrap.pc \
	memcaller-wrap-new.pc
cmakedir = $(libdir)/cmake/memcaller
CMAKE_FILES = memcaller-config.cmake memcaller-config-version.cmake
pkgconfig_DATA += $(PC_FILES)
cmake_DATA = $(CMAKE_FILES)
CLEANFILES += $(PC_FILES) $(CMAKE_FILES)
EXTRA_DIST += $(PC_FILES:%=src/shim/packages/%.in) $(CMAKE_FILES:%=src/shim/packages/%.in)

# The paths are relative, so that a prefix can be moved. The archive says what can be wrapped.
$(PC_FILES) $(CMAKE_FILES): %: src/shim/packages/%.in libmemcaller-wrap.a
	$(AM_V_GEN)wrap() { \
		$(NM) -g libmemcaller-wrap.a | sed -n "s/.* W __wrap_\($$1\)/,--wrap=\1/p" | tr -d '\n'; \
	}; \
	sed -e "s/@WRAP_MALLOC@/$$(wrap '[a-z]')/; s/@WRAP_NEW@/$$(wrap _Z)/" \
		-e "s|@LIBDIR_TO_INCLUDEDIR@|$$(realpath -ms --relative-to='$(libdir)' '$(includedir)')|" \
		-e 's/@[V]ERSION@/$(VERSION)/' $< >$@
dist_man_MANS += docs/man/memcaller.3
