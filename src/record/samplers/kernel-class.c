/* SPDX-License-Identifier: MIT */
#include "record/samplers/private.h"

#include <fnmatch.h>
#include <glib.h>
#include <string.h>

/*
 * Shell patterns, for names without their leading underscores and their compiler suffix. The
 * first that matches wins.
 */
static const struct {
	enum mc_kernel_role role;
	const char *patterns;
} roles[] = {
	/* Look-alikes of the patterns below. */
	{ MC_ROLE_NONE, "clear_page_dirty* clear_page_mlock clear_page_writeback "
			"clear_page_extent_mapped clear_page_pfmemalloc clear_user_return_notifier "
			"copy_user_offload copy_user_syms" },

	/* Whole pages, as for copy-on-write. */
	{ MC_ROLE_MEMCPY, "copy_page copy_page_regs copy_page_start copy_page_cpu pi_copy_page "
			  "copy_highpage copy_user_page *copy_user_highpage* copy_user_huge_page "
			  "copy_user_large_folio copy_user_gigantic_page copy_mc_to_kernel "
			  "folio_copy folio_mc_copy" },
	{ MC_ROLE_MEMCPY, "memcpy memcpy_erms memcpy_orig memcpy_c memcpy_c_e memcpy_power7 "
			  "memcpy_flushcache memcpy_fromio memcpy_toio memmove rmemcpy pi_memcpy* "
			  "pi_memmove* mmiocpy" },

	/* Old MIPS kernels also export the labels inside the routine. */
	{ MC_ROLE_EITHER_COPY, "copy_user copy_user_common copy_user_inatomic raw_copy_*_user "
			       "both_aligned cleanup_both_aligned less_than_4units dst_unaligned "
			       "src_unaligned src_unaligned_dst_aligned cleanup_src_unaligned "
			       "copy_bytes copy_bytes_checklen" },

	/* Any CPU. Recent x86 kernels have the copy instruction inline in these. */
	{ MC_ROLE_COPY, "copy_to_user* copy_from_user* copy_in_user copy_to_iter copy_from_iter* "
			"copy_page_to_iter* copy_page_from_iter* copy_folio_to_iter "
			"copy_folio_from_iter* simple_copy_to_iter copyin copyout "
			"iov_iter_copy_from_user* iovec_copy_from_user* file_read_actor "
			"memcpy_toiovec* memcpy_fromiovec* csum_and_copy_*_user" },
	/* x86 */
	{ MC_ROLE_COPY, "copy_user_* rep_movs_alternative" },
	/* arm64, arm, PowerPC and RISC-V. s390 uses raw_copy_*_user. */
	{ MC_ROLE_COPY, "arch_copy_*_user arm_copy_*_user copy_tofrom_user* asm_copy_*_user* "
			"fallback_scalar_usercopy* asm_vector_usercopy*" },

	/* In post_alloc_hook and kernel_init_*pages the clearing is inline. */
	{ MC_ROLE_CLEAR, "clear_page clear_page_* clear_pages* pi_clear_page clear_highpage* "
			 "clear_user_page* *clear_user_highpage* clear_huge_page clear_subpage "
			 "clear_gigantic_page folio_zero_user post_alloc_hook kernel_init_pages "
			 "kernel_init_free_pages" },
	{ MC_ROLE_CLEAR, "clear_user clear_user_* arch_clear_user arm_clear_user "
			 "rep_stos_alternative iov_iter_zero" },

	{ MC_ROLE_USER_FACING, "sys_* SyS_* se_sys_* do_sys_* compat_sys_* *_to_user *_from_user "
			       "*_user_nul memdup_user cp_new_stat* cp_statx filldir* *_iovec "
			       "iov_iter_* generic_perform_write generic_file_buffered_* "
			       "do_generic_*_read filemap_read pipe_read pipe_write tcp_sendmsg* "
			       "ip_generic_getfrag skb_copy_datagram_* core_sys_select "
			       "move_addr_to_kernel copy_strings setup_*frame" },

	/* Faults, interrupts and the scheduler. */
	{ MC_ROLE_BOUNDARY, "*page_fault handle_mm_fault do_user_addr_fault tlb_do_page_fault_* "
			    "do_mem_abort do_translation_fault do_DataAbort do_dat_exception "
			    "do_protection_exception data_access_common* do_exception "
			    "*sysvec_* *common_interrupt *apic_timer_interrupt do_IRQ irq_exit* "
			    "do_softirq* handle_softirqs handle_int el1*_irq* irq_svc "
			    "*handle_irq* *schedule preempt_schedule*" },

	{ MC_ROLE_SAMPLING, "perf_sw_event perf_swevent_* perf_event_init_task "
			    "perf_event_exit_task* perf_event_mmap perf_event_task_sched_*" },
};

static bool matches_any(const char *patterns, const char *name)
{
	while (*patterns) {
		size_t length = strcspn(patterns, " ");
		g_autofree char *pattern = g_strndup(patterns, length);

		if (fnmatch(pattern, name, 0) == 0)
			return true;
		patterns += length + (patterns[length] == ' ');
	}
	return false;
}

enum mc_kernel_role mc_kernel_role(const char *function)
{
	/* Big-endian ppc64 puts a dot before the name of a function's code. */
	const char *start = function + strspn(function, "._");
	g_autofree char *name = g_strndup(start, strcspn(start, "."));

	for (size_t i = 0; i < G_N_ELEMENTS(roles); i++)
		if (matches_any(roles[i].patterns, name))
			return roles[i].role;
	return MC_ROLE_NONE;
}

/*
 * On MIPS, memcpy is one instruction that falls into the user copy, so nearly all of its samples
 * bear that routine's name. Only the caller tells the two apart.
 */
static const char *class_by_caller(const enum mc_kernel_role *callers, size_t length)
{
	if (!length || callers[0] == MC_ROLE_COPY || callers[0] == MC_ROLE_USER_FACING)
		return "copy";
	return "memcpy";
}

const char *mc_kernel_class(const enum mc_kernel_role *chain, size_t length, bool on_mips)
{
	for (size_t i = 0; i < length; i++)
		if (chain[i] == MC_ROLE_SAMPLING)
			return NULL;

	/* From the leaf outwards, because faults nest under the copy routines. */
	for (size_t i = 0; i < length && chain[i] != MC_ROLE_BOUNDARY; i++) {
		const enum mc_kernel_role *callers = &chain[i + 1];
		size_t caller_count = length - i - 1;

		if (chain[i] == MC_ROLE_EITHER_COPY)
			return on_mips ? class_by_caller(callers, caller_count) : "copy";
		if (chain[i] == MC_ROLE_MEMCPY)
			return caller_count && callers[0] == MC_ROLE_COPY ? "copy" : "memcpy";
		if (chain[i] == MC_ROLE_COPY)
			return "copy";
		if (chain[i] == MC_ROLE_CLEAR)
			return "clear";
	}
	return "other";
}
