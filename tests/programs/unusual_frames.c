// SPDX-License-Identifier: MIT
/* Copies under frames whose unwind rules are new or rare. */
#include <string.h>

#include "keep.h"

static char to[100], from[100];

KEEP_FUNCTION void copy(size_t size)
{
	KEEP(memcpy(to, from, size));
}

/* arm64's PAuth_LR signs the return address with the pc. Its rule changes no register. */
KEEP_FUNCTION static void signed_with_pc(void)
{
#ifdef __GCC_HAVE_DWARF2_CFI_ASM
	__asm__ volatile(".cfi_escape 0x2c" ::: "memory");
#endif
	copy(11);
	KEEP(to);
}

/* It has room for two vectors, and no frame pointer. */
void holds_vectors(size_t size);

#if defined(__aarch64__)
__asm__(".arch_extension sve\n"
	".pushsection .text\n"
	".type holds_vectors, %function\n"
	"holds_vectors: .cfi_startproc\n"
	"str x30, [sp, -16]!\n"
	".cfi_offset x30, -16\n"
	"addvl sp, sp, -2\n"
	/* The CFA is sp + 16 + 16 * VG. */
	".cfi_escape 0x0f, 8, 0x8f, 16, 0x40, 0x92, 46, 0, 0x1e, 0x22\n"
	"bl copy\n"
	"addvl sp, sp, 2\n"
	"ldr x30, [sp], 16\n"
	"ret\n"
	".cfi_endproc\n"
	".size holds_vectors, . - holds_vectors\n"
	".popsection");
#elif defined(__riscv)
__asm__(".pushsection .text\n"
	".type holds_vectors, %function\n"
	"holds_vectors: .cfi_startproc\n"
	"addi sp, sp, -16\n"
	"sd ra, 8(sp)\n"
	".cfi_offset ra, -8\n"
	"csrr t0, 0xc22\n"
	"sub sp, sp, t0\n"
	"sub sp, sp, t0\n"
	/* The CFA is sp + 16 + 2 * vlenb. */
	".cfi_escape 0x0f, 9, 0x72, 16, 0x32, 0x92, 0xa2, 0x38, 0, 0x1e, 0x22\n"
	"call copy\n"
	"csrr t0, 0xc22\n"
	"add sp, sp, t0\n"
	"add sp, sp, t0\n"
	"ld ra, 8(sp)\n"
	"addi sp, sp, 16\n"
	"ret\n"
	".cfi_endproc\n"
	".size holds_vectors, . - holds_vectors\n"
	".popsection");
#endif

int main(int argc, char **argv)
{
	signed_with_pc();
#if defined(__aarch64__) || defined(__riscv)
	for (int i = 0; argc > 1 && !strcmp(argv[1], "vectors") && i < 10; i++)
		holds_vectors(7);
#endif
	return 0;
}
