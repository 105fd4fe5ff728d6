// SPDX-License-Identifier: MIT
/*
 * Only the first table was recorded. No other CPU or kernel was at hand, so the rest were written
 * from knowledge of the kernel's source, and show that the names are handled, not that each kernel
 * produces exactly that chain.
 */
#include <glib.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "common/kallsyms.h"
#include "record/samplers/private.h"
#include "report/text/view.h"

struct chain {
	const char *class;
	const char *names; /* innermost first */
};

#define SYSCALL_64 " do_syscall_64 entry_SYSCALL_64_after_hwframe"
#define FAULT_64 " handle_mm_fault do_user_addr_fault exc_page_fault asm_exc_page_fault"

/* Recorded with perf on x86-64, Linux 7.3. */
static const struct chain recorded_x86_64[] = {
	{ "copy", "_copy_to_iter copy_page_to_iter filemap_read ext4_file_read_iter vfs_read "
		  "ksys_read" SYSCALL_64 },
	{ "copy", "copy_folio_from_iter_atomic generic_perform_write ext4_buffered_write_iter "
		  "vfs_write ksys_write" SYSCALL_64 },
	{ "clear",
	  "post_alloc_hook prep_new_page get_page_from_freelist __alloc_frozen_pages_noprof "
	  "alloc_pages_mpol vma_alloc_folio_noprof do_pte_missing" FAULT_64 },
	{ "other", "filemap_get_read_batch filemap_get_pages filemap_read ext4_file_read_iter "
		   "vfs_read ksys_read" SYSCALL_64 },
	{ "other",
	  "__memcg1_commit_charge charge_memcg __mem_cgroup_charge do_pte_missing" FAULT_64 },
	{ 0 },
};

static const struct chain written_x86[] = {
	{ "copy", "copy_user_generic_unrolled generic_file_buffered_write __generic_file_aio_write "
		  "do_sync_write vfs_write sys_write ia32_sysenter_target" },
	{ "copy", "copy_user_generic_string file_read_actor generic_file_aio_read do_sync_read" },
	{ "copy", "copy_user_enhanced_fast_string copyout copy_page_to_iter filemap_read" },
	{ "copy", "rep_movs_alternative _copy_to_iter copy_page_to_iter filemap_read" },
	{ "copy", "__copy_to_user_ll_nocache copyout.part.0 pipe_read do_fast_syscall_32" },
	{ "clear", "clear_page_rep get_page_from_freelist do_anonymous_page handle_mm_fault "
		   "do_page_fault page_fault copy_user_generic_string copyout" },
	{ "clear", "clear_page_erms clear_huge_page do_huge_pmd_anonymous_page" FAULT_64 },
	{ "clear", "rep_stos_alternative read_zero vfs_read" },
	{ "other",
	  "_raw_spin_lock do_anonymous_page" FAULT_64 " rep_movs_alternative _copy_to_iter" },
	{ "other", "hrtimer_interrupt asm_sysvec_apic_timer_interrupt clear_page_erms" },
	{ "other", "clear_page_dirty_for_io mpage_submit_page ext4_writepages" },
	{ "other", "copy_page_range dup_mmap copy_process" },
	{ "other", "intel_idle cpuidle_enter_state do_idle" },
	{ "memcpy", "memcpy_erms skb_copy_bits __pskb_pull_tail" },
	{ "memcpy", "copy_page copy_user_highpage wp_page_copy do_wp_page" FAULT_64 },
	{ NULL, "__output_copy perf_swevent_event __perf_sw_event" FAULT_64 },
	{ 0 },
};

static const struct chain written_arm[] = {
	{ "copy", "__arch_copy_to_user copy_page_to_iter filemap_read invoke_syscall el0_svc" },
	{ "copy", "arm_copy_from_user iov_iter_copy_from_user_atomic generic_perform_write" },
	{ "copy", "mmiocpy __copy_to_user_memcpy copy_page_to_iter" },
	{ "clear", "__pi_clear_page post_alloc_hook get_page_from_freelist do_mem_abort el0_da" },
	{ "clear", "mmioset v6_clear_user_highpage_nonaliasing handle_mm_fault do_DataAbort" },
	{ "memcpy", "__pi_memcpy_generic skb_copy_bits" },
	{ "memcpy", "v6_copy_user_highpage_nonaliasing wp_page_copy" },
	{ "other", "do_translation_fault do_mem_abort el1_abort __arch_copy_to_user" },
	{ 0 },
};

static const struct chain written_power_s390_riscv[] = {
	{ "copy", "__copy_tofrom_user_power7 copyout copy_page_to_iter system_call_exception" },
	{ "copy", ".__copy_tofrom_user_base .file_read_actor" },
	{ "clear", "clear_user_page do_anonymous_page do_page_fault data_access_common_virt" },
	{ "memcpy", "memcpy_power7 skb_copy_bits" },
	{ "copy", "raw_copy_to_user _copy_to_iter filemap_read __do_syscall system_call" },
	{ "copy", "raw_copy_from_user some_driver_ioctl" },
	{ "other", "do_exception do_dat_exception __do_pgm_check raw_copy_to_user" },
	{ "copy", "__asm_copy_to_user copy_page_to_iter" },
	{ "copy", "fallback_scalar_usercopy _copy_from_iter pipe_write do_trap_ecall_u" },
	{ "clear", "__memset clear_page post_alloc_hook" },
	{ "memcpy", "__memcpy kmemdup" },
	{ 0 },
};

/* In arch/mips/lib/memcpy.S, memcpy falls into __copy_user, later __raw_copy_*_user. */
static const struct chain written_mips[] = {
	{ "memcpy", "memcpy skb_copy_bits" },
	{ "memcpy", "__copy_user skb_copy_bits __pskb_pull_tail dev_queue_xmit" },
	{ "memcpy", "__copy_user_common pskb_expand_head tcp_sendmsg sys_sendto handle_sys" },
	{ "memcpy", "both_aligned jffs2_decompress jffs2_read_dnode" },
	{ "memcpy", "__raw_copy_from_user kmemdup syscall_common" },
	{ "copy", "__copy_user file_read_actor generic_file_aio_read sys_read stack_done" },
	{ "copy", "src_unaligned_dst_aligned memcpy_toiovec skb_copy_datagram_iovec" },
	{ "copy", "__raw_copy_from_user copy_page_to_iter filemap_read syscall_common" },
	{ "copy", "__raw_copy_to_user cp_new_stat64 sys_fstat64" },
	{ "copy", "__copy_user" },
	{ "clear", "__clear_page_start do_anonymous_page handle_mm_fault __do_page_fault" },
	{ "other", "find_vma __do_page_fault ret_from_exception __copy_user file_read_actor" },
	{ 0 },
};

static void test_classes(const void *data)
{
	for (const struct chain *chain = data; chain->names; chain++) {
		g_auto(GStrv) names = g_strsplit(chain->names, " ", 0);
		enum mc_kernel_role roles[32];
		size_t length = 0;

		g_test_message("%s", chain->names);
		for (; names[length]; length++)
			roles[length] = mc_kernel_role(names[length]);
		g_assert_cmpstr(mc_kernel_class(roles, length, data == written_mips), ==,
				chain->class);
	}
}

static void test_phrases(void)
{
	static const char *const words[][2] = {
		{ "copy_user_generic_unrolled", "your buffer" },
		{ "copy_user_generic_string", "your buffer" },
		{ "copyout.part.0", "into your buffer" },
		{ "__copy_user", "MIPS" },
		{ "clear_page_rep", "zeroes" },
		{ "clear_page_c_e", "zeroes" },
		{ "clear_page_dirty_for_io", "disk" },
		{ "generic_perform_write", "page cache" },
		{ "asm_exc_page_fault", "page fault" },
		{ "ia32_sysenter_target", "32-bit" },
		{ "__do_fast_syscall_32", "32-bit" },
		{ "__x64_sys_write", "your write" },
		{ "intel_idle", "idle" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
		g_test_message("%s", words[i][0]);
		g_assert_nonnull(strstr(mc_kernel_phrase(words[i][0]) ?: "", words[i][1]));
	}
	g_assert_null(mc_kernel_phrase("my_driver_poll"));
	g_assert_null(mc_kernel_phrase(""));
}

static struct mc_kallsyms *load(const char *text, GError **error)
{
	g_autofree char *path = NULL;
	struct mc_kallsyms *symbols;

	close(g_file_open_tmp(NULL, &path, NULL));
	g_assert_true(g_file_set_contents(path, text, -1, NULL));
	symbols = mc_kallsyms_load(path, error);
	g_unlink(path);
	return symbols;
}

static const char *name_at(struct mc_kallsyms *symbols, uint64_t address)
{
	const struct mc_kernel_function *function = mc_kallsyms_find(symbols, address);

	return function ? function->name : NULL;
}

static void test_symbols(void)
{
	struct mc_kallsyms *symbols = load("c0001000 t poll_card\t[card]\n"
					   "80000100 T memcpy\n80000104 T __copy_user\n"
					   "80000104 T alias\n80000200 t $a\n"
					   "80000400 T _etext\n80000500 D table\n",
					   NULL);

	g_assert_null(name_at(symbols, 0x800000ff));
	g_assert_cmpstr(name_at(symbols, 0x80000103), ==, "memcpy");
	g_assert_cmpstr(name_at(symbols, 0x800003ff), ==, "__copy_user");
	g_assert_null(name_at(symbols, 0x80000400));
	g_assert_null(name_at(symbols, 0x80000504));
	g_assert_cmpstr(name_at(symbols, 0xc0001010), ==, "poll_card");
	g_assert_null(name_at(symbols, 0xd0000000));
	mc_kallsyms_free(symbols);
}

static void test_hidden_symbols(void)
{
	g_autoptr(GError) error = NULL;

	g_assert_null(load("00000000 T memcpy\n00000000 T __copy_user\n", &error));
	g_assert_nonnull(strstr(error->message, "kptr_restrict"));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_data_func("/classes/recorded/x86-64", recorded_x86_64, test_classes);
	g_test_add_data_func("/classes/written/x86", written_x86, test_classes);
	g_test_add_data_func("/classes/written/arm", written_arm, test_classes);
	g_test_add_data_func("/classes/written/others", written_power_s390_riscv, test_classes);
	g_test_add_data_func("/classes/written/mips", written_mips, test_classes);
	g_test_add_func("/phrases", test_phrases);
	g_test_add_func("/symbols", test_symbols);
	g_test_add_func("/symbols/hidden", test_hidden_symbols);
	return g_test_run();
}
