# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# What the scripts beside this file know of each Debian architecture.

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/memcaller/cross

fail() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# Sets triplet, multiarch, qemu, suite and sysroot.
choose_target() {
	suite=bookworm
	case $1 in
	mipsel) triplet=mipsel-linux-gnu qemu=qemu-mipsel ;;
	mips64el) triplet=mips64el-linux-gnuabi64 qemu=qemu-mips64el ;;
	arm64) triplet=aarch64-linux-gnu qemu=qemu-aarch64 ;;
	armhf) triplet=arm-linux-gnueabihf qemu=qemu-arm ;;
	ppc64el) triplet=powerpc64le-linux-gnu qemu=qemu-ppc64le ;;
	s390x) triplet=s390x-linux-gnu qemu=qemu-s390x ;;
	i386) triplet=i686-linux-gnu qemu=qemu-i386 ;;
	riscv64) triplet=riscv64-linux-gnu qemu=qemu-riscv64 suite=trixie ;;
	*) fail "'$1' is not one of mipsel, mips64el, arm64, armhf, ppc64el, s390x, i386 and riscv64" ;;
	esac
	multiarch=${triplet/i686/i386}
	sysroot=$cache/$1/sysroot
}

# need COMMAND DEBIAN-PACKAGE
need() {
	command -v "$1" >/dev/null || fail "$1 is missing. On Debian: apt-get install $2"
}

# Sets compiler_flags. Debian's cross compilers search their own folders before a sysroot.
choose_compiler() {
	local libraries=$sysroot/usr/lib/$multiarch

	need "$triplet-gcc" "gcc-$triplet"
	compiler_flags=("--sysroot=$sysroot" -isystem "$sysroot/usr/include/$multiarch"
		-isystem "$sysroot/usr/include" "-B$libraries" "-L$libraries" "-Wl,-rpath-link,$libraries")
	export PKG_CONFIG_SYSROOT_DIR=$sysroot PKG_CONFIG_LIBDIR=$libraries/pkgconfig PKG_CONFIG_PATH=
}
