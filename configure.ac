dnl SPDX-License-Identifier: MIT
AC_PREREQ([2.69])
AC_INIT([memcaller], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar dist-xz no-dist-gzip -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AS
AM_PROG_AR
AC_SYS_LARGEFILE
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG

dnl MC_REQUIRE(VARIABLE, MODULES, DEBIAN-PACKAGES)
AC_DEFUN([MC_REQUIRE], [PKG_CHECK_MODULES([$1], [$2], [],
	[AC_MSG_ERROR([$2 not found. On Debian: apt-get install $3])])])

AC_ARG_ENABLE([analysis],
	[AS_HELP_STRING([--disable-analysis], [build the recording side alone, for a target])],
	[], [enable_analysis=yes])
AM_CONDITIONAL([ANALYSIS], [test "$enable_analysis" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_ARG_ENABLE([debug], [AS_HELP_STRING([--enable-debug], [check the runtime's invariants, slowly])])
AS_IF([test "$enable_debug" = yes], [AC_DEFINE([MC_DEBUG], [1], [Define to compile mc_assert() in.])])

AC_ARG_ENABLE([generic-arch],
	[AS_HELP_STRING([--enable-generic-arch], [treat the CPU as one with no file in src/unwind/arch])])
AS_IF([test "$enable_generic_arch" = yes],
	[AC_DEFINE([MC_GENERIC_ARCH], [1], [Define to use no code that is specific to the CPU.])])

dnl On MIPS, hooks read their caller's frame pointer straight from its register.
AS_CASE([$host_cpu,$($CC --version)], [*clang*], [],
	[mips*], [UNWIND_CFLAGS="-ffixed-fp -fomit-frame-pointer -DMC_FIXED_FP"])
AC_SUBST([UNWIND_CFLAGS])

MC_REQUIRE([LTTNG_UST], [lttng-ust >= 2.13], [liblttng-ust-dev])
MC_REQUIRE([LTTNG_CTL], [lttng-ctl >= 2.13], [liblttng-ctl-dev])
PKG_CHECK_EXISTS([lttng-ctl < 2.17], [AC_DEFINE([CONSUMER_IGNORES_FIRST_SIGINT], [1],
	[Define if lttng-consumerd is of a release known to ignore its first SIGINT.])])
MC_REQUIRE([URCU], [liburcu >= 0.13], [liburcu-dev])
MC_REQUIRE([GLIB], [glib-2.0 >= 2.70], [libglib2.0-dev])

dnl A target can do without it, and then writes larger traces.
PKG_CHECK_MODULES([ZSTD], [libzstd], [AC_DEFINE([HAVE_ZSTD], [1], [Define to compress batches.])], [:])

AS_IF([test "$enable_analysis" = yes], [
	AC_DEFINE([HAVE_ANALYSIS], [1], [Define to build the sink and the commands that read traces.])
	MC_REQUIRE([BABELTRACE], [babeltrace2 >= 2.0], [libbabeltrace2-dev])
	PKG_CHECK_VAR([BABELTRACE_LIBDIR], [babeltrace2], [libdir])
	MC_REQUIRE([JSON_C], [json-c >= 0.15], [libjson-c-dev])
	MC_REQUIRE([NCURSES], [ncursesw], [libncurses-dev])
	MC_REQUIRE([LIBDW], [libdw libelf], [libdw-dev libelf-dev])
	MC_REQUIRE([COMPRESSION], [libdeflate liblzma libzstd], [libdeflate-dev liblzma-dev libzstd-dev])
	MC_REQUIRE([PROTOBUF_C], [libprotobuf-c], [libprotobuf-c-dev])
	AC_CHECK_PROGS([PROTOC_C], [protoc-c protoc])
	AS_IF([test -z "$PROTOC_C"],
		[AC_MSG_ERROR([protoc-c not found. On Debian: apt-get install protobuf-c-compiler])])
	AC_CHECK_LIB([iberty], [rust_demangle_callback],
		[AC_SUBST([DEMANGLER_LIBS], ["-liberty -Wl,--exclude-libs,libiberty.a"])],
		[AC_MSG_ERROR([libiberty not found. On Debian: apt-get install libiberty-dev])])
])

PKG_CHECK_EXISTS([babeltrace2 >= 2.1], [mc_mip=1], [mc_mip=0])
AC_DEFINE_UNQUOTED([MC_GREATEST_MIP], [$mc_mip],
	[The version of babeltrace2's message protocol. CTF 2 needs 1.])

dnl The command finds its libraries relative to itself, so that a prefix can be moved.
AC_DEFUN([MC_EXPAND], [$1=$(
	test "$prefix" = NONE && prefix=$ac_default_prefix
	test "$exec_prefix" = NONE && exec_prefix=$prefix
	eval "folder=\"$2\""
	eval "echo \"$folder\"")])
MC_EXPAND([mc_bindir], [$bindir])
MC_EXPAND([mc_libdir], [$libdir])
AC_DEFINE_UNQUOTED([MC_BINDIR], ["$mc_bindir"], [Where the command is meant to be installed.])
mc_bindir_to_libdir=$(realpath -ms --relative-to="$mc_bindir" "$mc_libdir")
AC_DEFINE_UNQUOTED([MC_BINDIR_TO_LIBDIR], ["$mc_bindir_to_libdir"],
	[The way from the command's folder to the libraries'.])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
