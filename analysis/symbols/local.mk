# SPDX-License-Identifier: MIT

noinst_LTLIBRARIES += libmc-symbols.la
libmc_symbols_la_SOURCES = \
	analysis/model/gzip.c analysis/model/gzip.h %D%/bundle.c %D%/debug-info.c %D%/debug-info.h \
	%D%/demangle.c %D%/elf-file.c %D%/function-names.c %D%/lines.c \
	%D%/package.c %D%/ranges.c %D%/private.h %D%/search.c %D%/symbols.c %D%/symbols.h \
	%D%/symtab.c
libmc_symbols_la_CFLAGS = $(AM_CFLAGS) $(GLIB_CFLAGS) $(LIBDW_CFLAGS) $(COMPRESSION_CFLAGS)
libmc_symbols_la_LIBADD = $(GLIB_LIBS) $(LIBDW_LIBS) $(COMPRESSION_LIBS) $(DEMANGLER_LIBS)
libanalysis_la_LIBADD += libmc-symbols.la

# Prints the names at addresses, for comparing with other symbolizers.
check_PROGRAMS += tests/tools/symbolize
tests_tools_symbolize_SOURCES = tests/tools/symbolize.c $(libmc_symbols_la_SOURCES) $(MODEL_SOURCES)
tests_tools_symbolize_CFLAGS = $(libmc_symbols_la_CFLAGS) $(SANITIZE)
tests_tools_symbolize_LDADD = libcommon.la $(libmc_symbols_la_LIBADD)
