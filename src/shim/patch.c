/* SPDX-License-Identifier: MIT */
#include "shim/patch.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/dynamic.h"
#include "shim/hook.h"

extern struct mc_patch __start_mc_patches[] MC_HIDDEN, __stop_mc_patches[] MC_HIDDEN;

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares its argument */
#define for_each_patch(patch) \
	for (struct mc_patch *patch = __start_mc_patches; patch < __stop_mc_patches; patch++)
/* NOLINTEND(bugprone-macro-parentheses) */

static bool apply(const struct mc_patch *patch)
{
	char jump[MC_ARCH_JUMP_MAX] __attribute__((aligned(8))), *entry = patch->entry;
	size_t size = mc_arch_write_jump(jump, (uintptr_t)entry, (uintptr_t)patch->replacement);

	if (!size)
		return false;
	mc_copy_bytes(entry, jump, size);
	__builtin___clear_cache(entry, entry + size);
	for_each_real(real)
		if (real->function == entry)
			real->patched = true;
	return true;
}

bool mc_patch_libc(void)
{
	uintptr_t low = UINTPTR_MAX, high = 0;
	bool all = true;

	for_each_patch(patch) {
		if (!mc_tracks(mc_op_kind(patch->op)))
			continue;
		patch->entry = mc_libc_symbol(patch->name);
		if (!patch->entry)
			return false;
		if ((uintptr_t)patch->entry < low)
			low = (uintptr_t)patch->entry;
		if ((uintptr_t)patch->entry > high)
			high = (uintptr_t)patch->entry;
	}
	low &= -(uintptr_t)getpagesize();
	high += MC_ARCH_JUMP_MAX;

	/* It stays executable, because syscall() is among it. A W^X policy refuses this cleanly. */
	if (syscall(SYS_mprotect, low, high - low, PROT_READ | PROT_WRITE | PROT_EXEC))
		return false;
	for_each_patch(patch)
		if (patch->entry && !apply(patch))
			all = false;
	syscall(SYS_mprotect, low, high - low, PROT_READ | PROT_EXEC);
	return all;
}
