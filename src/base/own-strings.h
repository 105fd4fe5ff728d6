/* SPDX-License-Identifier: MIT */
/*
 * The compiler may call these to copy or clear a struct, and inside the program they are hooks.
 * Forced into each file of the runtime, this sends such calls to plain loops.
 */
__asm__("memcpy = mc_own_memcpy\n"
	"memset = mc_own_memset\n"
	".hidden mc_own_memcpy, mc_own_memset");
