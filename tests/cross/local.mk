# SPDX-License-Identifier: MIT

CROSS_ARCHITECTURES = mipsel mips64el arm64 armhf ppc64el s390x i386 riscv64

PHONY += check-cross
check-cross: stage
	MEMCALLER_CROSS='$(CROSS_ARCHITECTURES)' $(PYTEST) --thorough $(abs_srcdir)/tests/cross \
		$(PYTEST_FLAGS)

EXTRA_DIST += tests/cross/cc tests/cross/conftest.py tests/cross/memcaller tests/cross/record \
	tests/cross/sysroot tests/cross/targets.sh tests/cross/test_cross.py tests/cross/toolkit \
	tests/cross/qemu_i386_tls.c
