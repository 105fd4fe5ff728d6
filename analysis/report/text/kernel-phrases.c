/* SPDX-License-Identifier: MIT */
#include "report/text/view.h"

#include <fnmatch.h>
#include <string.h>

/*
 * Shell patterns, for names without their leading underscores and their compiler suffix. The
 * first that matches wins.
 */
static const struct {
	const char *patterns;
	const char *phrase;
} phrases[] = {
	/* Copying and zeroing */
	{ "clear_page_dirty_for_io|folio_clear_dirty_for_io",
	  "marks a cached page as about to be written to disk" },
	{ "copy_page|copy_highpage|copy_user_page|*copy_user_highpage*|copy_user_huge_page|"
	  "copy_user_large_folio|copy_mc_to_kernel",
	  "copies a whole page, usually on the first write after a fork" },
	{ "copy_to_user*|copy_to_iter|copy_page_to_iter*|copy_folio_to_iter|simple_copy_to_iter|"
	  "copyout|file_read_actor|arch_copy_to_user|arm_copy_to_user",
	  "copies data from the kernel into your buffer" },
	{ "copy_from_user*|copy_from_iter*|copy_page_from_iter*|copy_folio_from_iter*|copyin|"
	  "iov_iter_copy_from_user*|arch_copy_from_user|arm_copy_from_user",
	  "copies data from your buffer into the kernel" },
	{ "copy_user|copy_user_common|raw_copy_*_user|both_aligned|src_unaligned_dst_aligned",
	  "copies between your buffer and the kernel; on MIPS it is the kernel's memcpy too" },
	{ "copy_user_*|rep_movs_alternative|copy_tofrom_user*|asm_copy_*_user*|*_usercopy*",
	  "the loop that copies between your buffer and the kernel" },
	{ "memcpy|memcpy_erms|memcpy_orig|memcpy_power7|memmove|pi_memcpy*|mmiocpy",
	  "the kernel copying within its own memory" },
	{ "clear_page|clear_page_rep|clear_page_erms|clear_page_orig|clear_page_c*|"
	  "clear_page_start|clear_pages*|pi_clear_page|clear_highpage*|clear_user_page*|"
	  "*clear_user_highpage*|post_alloc_hook|kernel_init_*pages",
	  "zeroes a fresh page, so that nobody sees its old contents" },
	{ "clear_huge_page|clear_subpage|folio_zero_user", "zeroes a fresh huge page" },
	{ "clear_user|arch_clear_user|rep_stos_alternative|iov_iter_zero|read_zero|read_iter_zero",
	  "fills your buffer with zeroes" },

	/* Files and sockets */
	{ "generic_perform_write|generic_file_buffered_write|iomap_write_iter",
	  "puts written data in the page cache a page at a time; the disk comes later" },
	{ "*_write_begin|grab_cache_page_write_begin",
	  "gets a page of the page cache ready for the data" },
	{ "*_write_end", "marks the cached page as changed, to be written to disk later" },
	{ "*fault_in_*", "makes sure that your buffer is in memory before the copy" },
	{ "balance_dirty_pages*", "slows a writer down until the disk catches up" },
	{ "filemap_read|generic_file_buffered_read|do_generic_file_read|generic_file_read_iter|"
	  "generic_file_aio_read",
	  "reads a file through the page cache, the kernel's copy of it in memory" },
	{ "filemap_get_*|find_get_page*|pagecache_get_page", "looks a page up in the page cache" },
	{ "*_file_write_iter|*_buffered_write_iter|*_file_write|*_file_aio_write*",
	  "the filesystem's part of a write" },
	{ "*_file_read_iter", "the filesystem's part of a read" },
	{ "vfs_write*|ksys_*write*|*sys_write*|*sys_pwrite*|SyS_write|*_sync_write",
	  "your write call" },
	{ "vfs_read|vfs_readv|ksys_read|ksys_pread64|*sys_read|*sys_readv|*sys_pread*|SyS_read|"
	  "*_sync_read",
	  "your read call" },
	{ "*pipe_read|*pipe_write", "moves data through a pipe" },
	{ "tcp_sendmsg*|udp_sendmsg|unix_*_sendmsg", "queues your data on a socket" },
	{ "tcp_recvmsg*|udp_recvmsg|unix_*_recvmsg|skb_copy_datagram_*",
	  "hands over data that a socket received" },

	/* Faults and mappings */
	{ "*page_fault|tlb_do_page_fault_*|do_user_addr_fault|do_mem_abort|do_translation_fault|"
	  "do_DataAbort|do_dat_exception|data_access_common*|el0_da",
	  "a page fault: an access to a page that has no memory behind it yet" },
	{ "handle_mm_fault|handle_pte_fault", "works out what the faulting page needs" },
	{ "do_anonymous_page|do_pte_missing|do_huge_pmd_anonymous_page",
	  "gives memory to a page on its first touch" },
	{ "do_wp_page|wp_page_copy", "a first write to a shared page, which gets its own copy" },
	{ "do_swap_page", "brings a page back from swap" },
	{ "filemap_fault|filemap_map_pages|do_read_fault", "brings in a page of a mapped file" },
	{ "get_page_from_freelist|alloc_pages*|alloc_frozen_pages*|vma_alloc_folio*|folio_alloc*|"
	  "prep_new_page|rmqueue*",
	  "finds a free page" },
	{ "mem_cgroup_*charge*|charge_memcg|try_charge*",
	  "counts the page against the cgroup's memory limit" },
	{ "zap_*_range*|unmap_vmas|unmap_page_range|unmap_region|*sys_munmap",
	  "takes pages back when memory is unmapped" },
	{ "*sys_mprotect|do_mprotect_pkey|mprotect_fixup|change_protection*",
	  "changes what may be done with a range of memory" },
	{ "*flush_tlb*|tlb_flush_mmu*", "makes the CPUs forget the old mapping" },
	{ "exit_mmap|do_exit", "takes a process apart as it ends" },
	{ "copy_page_range|dup_mmap|copy_process", "duplicates the process for a fork" },

	/* Ways into the kernel, and time that isn't the program's */
	{ "ia32_sysenter_target|ia32_cstar_target|ia32_syscall|sysenter_dispatch|cstar_dispatch|"
	  "sysenter_do_call|sysenter_past_esp|ia32_do_call|entry_SYSENTER_*|entry_SYSCALL_compat*|"
	  "entry_INT80_*|do_fast_syscall_32|do_SYSENTER_32|do_int80_*|*int80_emulation|"
	  "do_syscall_32_irqs_on|ia32_sys_call|el0_svc_compat|do_el0_svc_compat",
	  "where a 32-bit program's system call enters the kernel" },
	{ "entry_SYSCALL_64*|do_syscall_64|x64_sys_call|system_call*|el0_svc*|do_el0_svc|"
	  "invoke_syscall|handle_sys*|syscall_common|ret_fast_syscall|do_syscall|"
	  "do_trap_ecall_u",
	  "where a system call enters the kernel" },
	{ "cpu_idle*|cpuidle_*|do_idle|default_idle*|arch_cpu_idle|intel_idle*|mwait_idle*|"
	  "poll_idle|acpi_idle_*|*safe_halt|cpu_do_idle|cpu_startup_entry|r4k_wait*",
	  "idle: the CPU had nothing to run, as when it waits for a disk" },
	{ "*sysvec_*|*common_interrupt|*apic_timer_interrupt|do_IRQ|do_softirq*|handle_softirqs",
	  "an interrupt, which happened to arrive while your code ran" },
	{ "schedule|finish_task_switch|switch_to", "switches the CPU to another thread" },
	{ "raw_spin_unlock_irq*",
	  "ends a stretch with interrupts off, and gets the samples of all of it" },
};

const char *mc_kernel_phrase(const char *function)
{
	const char *start = function + strspn(function, "._");
	g_autofree char *name = g_strndup(start, strcspn(start, "."));

	for (size_t i = 0; i < G_N_ELEMENTS(phrases); i++) {
		g_autofree char *any = g_strdup_printf("@(%s)", phrases[i].patterns);

		if (fnmatch(any, name, FNM_EXTMATCH) == 0)
			return phrases[i].phrase;
	}
	return NULL;
}
