/* SPDX-License-Identifier: MIT */
#include "shim/shim.h"

#include <gnu/libc-version.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "base/seccomp.h"
#include "runtime/dynamic.h"
#include "shim/hook.h"
#include "unwind/system.h"

#define TRAMPOLINE_BYTES (3 * MC_ARCH_JUMP_MAX)

extern struct mc_patch __start_mc_patches[] MC_HIDDEN, __stop_mc_patches[] MC_HIDDEN;

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares its argument */
#define for_each_patch(patch) \
	for (struct mc_patch *patch = __start_mc_patches; patch < __stop_mc_patches; patch++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A debugger would put back the byte under its breakpoint, in the middle of our jump. */
static bool is_as_in_file(struct mc_bytes file, const char *entry, size_t size)
{
	const struct link_map *libc = mc_libc_link_map();
	struct mc_program_headers headers = mc_program_headers(libc);
	uintptr_t address = (uintptr_t)entry - libc->l_addr;

	for (const ElfW(Phdr) *each = headers.first; each < headers.first + headers.count; each++) {
		size_t offset = address - each->p_vaddr + each->p_offset;

		if (each->p_type == PT_LOAD && address - each->p_vaddr < each->p_filesz &&
		    offset + size <= file.size)
			return !memcmp(file.data + offset, entry, size);
	}
	return true;
}

/*
 * From 2.41, glibc cancels a thread only if the signal finds it in glibc's own system call, so that
 * a call which has had an effect returns. Nothing outside libc can do the same.
 */
static bool must_run_original(const struct mc_patch *patch)
{
	return patch->cancellable && strverscmp(gnu_get_libc_version(), "2.41") >= 0;
}

/* The instructions that the jump will cover, and then a jump to the rest. */
static void *make_trampoline(const char *entry, size_t covered)
{
	size_t moved = mc_arch_movable_bytes((const uint8_t *)entry, covered);
	char *code = moved ? mc_map_zeros(TRAMPOLINE_BYTES) : NULL;

	if (!code)
		return NULL;
	mc_copy_bytes(code, entry, moved);
	mc_arch_write_jump(code + moved, (uintptr_t)code + moved, (uintptr_t)entry + moved);
	__builtin___clear_cache(code, code + TRAMPOLINE_BYTES);
	return mc_syscall(SYS_mprotect, code, TRAMPOLINE_BYTES, PROT_READ | PROT_EXEC) ? NULL
										       : code;
}

static bool apply(struct mc_patch *patch, struct mc_bytes file)
{
	char jump[MC_ARCH_JUMP_MAX] __attribute__((aligned(8))), *entry = patch->entry;
	size_t size = mc_arch_write_jump(jump, (uintptr_t)entry, (uintptr_t)patch->replacement);

	/* On most CPUs, mmap and mmap64 are one function. */
	for (const struct mc_patch *earlier = __start_mc_patches; earlier < patch; earlier++)
		if (earlier->entry == entry)
			return true;
	if (!size || !is_as_in_file(file, entry, size) ||
	    (must_run_original(patch) && !(patch->original = make_trampoline(entry, size))))
		return false;
	mc_copy_bytes(entry, jump, size);
	__builtin___clear_cache(entry, entry + size);
	for_each_hook(hook)
		if (hook->real == entry)
			hook->patched = true;
	return true;
}

bool mc_patch_libc(void)
{
	uintptr_t low = UINTPTR_MAX, high = 0;
	struct mc_bytes file;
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
	low &= -getauxval(AT_PAGESZ);
	high += MC_ARCH_JUMP_MAX;

	/* It stays executable, because syscall() is among it. A W^X policy refuses this cleanly. */
	if (mc_syscall(SYS_mprotect, low, high - low, PROT_READ | PROT_WRITE | PROT_EXEC))
		return false;
	file = mc_map_whole_file(mc_libc_link_map()->l_name);
	for_each_patch(patch)
		if (patch->entry && !apply(patch, file))
			all = false;
	mc_unmap(file.data, file.size);
	mc_syscall(SYS_mprotect, low, high - low, PROT_READ | PROT_EXEC);
	return all;
}
