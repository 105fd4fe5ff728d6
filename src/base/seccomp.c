/* SPDX-License-Identifier: MIT */
/* Runs classic BPF as seccomp does. Whatever can't be worked out is taken to be fatal. */
#include "base/seccomp.h"

#include <elf.h>
#include <link.h>
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <unistd.h>

#include "base/compiler.h"

extern const ElfW(Ehdr) __ehdr_start MC_HIDDEN;

struct machine {
	uint32_t a, x, memory[BPF_MEMWORDS];
	union {
		struct seccomp_data data;
		uint32_t words[sizeof(struct seccomp_data) / sizeof(uint32_t)];
	};
};

long (*mc_libc_syscall)(long number, ...) = syscall;

static struct mc_filter *filters;

void mc_seccomp_add(struct mc_filter *filter)
{
	do
		filter->next = mc_load(&filters);
	while (!mc_replace(&filters, filter->next, filter));
}

static uint32_t audit_arch(void)
{
	return __ehdr_start.e_machine | (sizeof(long) == 8 ? __AUDIT_ARCH_64BIT : 0) |
	       (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? __AUDIT_ARCH_LE : 0);
}

static bool load(const struct machine *machine, const struct sock_filter *step, uint32_t *to)
{
	switch (BPF_MODE(step->code)) {
	case BPF_ABS:
		if (step->k >= sizeof(machine->data) ||
		    step->k - offsetof(struct seccomp_data, instruction_pointer) < sizeof(uint64_t))
			return false;
		*to = machine->words[step->k / sizeof(uint32_t)];
		return true;
	case BPF_MEM:
		*to = machine->memory[step->k % BPF_MEMWORDS];
		return true;
	case BPF_LEN:
		*to = sizeof(machine->data);
		return true;
	default:
		*to = step->k;
		return true;
	}
}

static bool calculate(unsigned int operation, uint32_t *a, uint32_t b)
{
	/* clang-format off */
	switch (operation) {
	case BPF_ADD: *a += b; return true;
	case BPF_SUB: *a -= b; return true;
	case BPF_MUL: *a *= b; return true;
	case BPF_DIV: *a /= b ?: 1; return b;
	case BPF_AND: *a &= b; return true;
	case BPF_OR:  *a |= b; return true;
	case BPF_XOR: *a ^= b; return true;
	case BPF_LSH: *a <<= b % 32; return true;
	case BPF_RSH: *a >>= b % 32; return true;
	case BPF_NEG: *a = -*a; return true;
	default:      return false;
	}
	/* clang-format on */
}

static uint32_t distance(const struct sock_filter *step, uint32_t a, uint32_t b)
{
	switch (BPF_OP(step->code)) {
	case BPF_JEQ:
		return a == b ? step->jt : step->jf;
	case BPF_JGT:
		return a > b ? step->jt : step->jf;
	case BPF_JGE:
		return a >= b ? step->jt : step->jf;
	case BPF_JSET:
		return a & b ? step->jt : step->jf;
	default:
		return step->k;
	}
}

uint32_t mc_filter_run(const struct mc_filter *filter, const struct mc_system_call *call)
{
	struct machine machine = { .data = { .nr = call->number, .arch = audit_arch() } };
	bool known = true;

	for (size_t i = 0; i < MC_ARRAY_SIZE(call->arguments); i++)
		machine.data.args[i] = (unsigned long)call->arguments[i];
	for (uint64_t i = 0; i < filter->length && known; i++) {
		const struct sock_filter *step = &filter->code[i];
		uint32_t operand = BPF_SRC(step->code) == BPF_X ? machine.x : step->k;

		switch (BPF_CLASS(step->code)) {
		case BPF_LD:
			known = load(&machine, step, &machine.a);
			break;
		case BPF_LDX:
			known = load(&machine, step, &machine.x);
			break;
		case BPF_ST:
			machine.memory[step->k % BPF_MEMWORDS] = machine.a;
			break;
		case BPF_STX:
			machine.memory[step->k % BPF_MEMWORDS] = machine.x;
			break;
		case BPF_ALU:
			known = calculate(BPF_OP(step->code), &machine.a, operand);
			break;
		case BPF_JMP:
			i += distance(step, machine.a, operand);
			break;
		case BPF_RET:
			return BPF_RVAL(step->code) == BPF_A ? machine.a : step->k;
		default:
			if (BPF_MISCOP(step->code) == BPF_TAX)
				machine.x = machine.a;
			else
				machine.a = machine.x;
		}
	}
	return SECCOMP_RET_KILL_PROCESS;
}

enum mc_verdict mc_filter_judge(const struct mc_filter *filter, const struct mc_system_call *call)
{
	uint32_t action = mc_filter_run(filter, call) & SECCOMP_RET_ACTION_FULL;

	if (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG)
		return MC_ALLOWED;
	return action == SECCOMP_RET_ERRNO ? MC_FAILS : MC_FATAL;
}

/* Out of line, so that a hook with no filter to obey needs little stack. */
MC_NOINLINE enum mc_verdict mc_seccomp_judge(const struct mc_system_call *call)
{
	enum mc_verdict harshest = MC_ALLOWED;

	for (struct mc_filter *filter = mc_load_acquire(&filters); filter; filter = filter->next) {
		enum mc_verdict verdict =
			mc_load(&filter->refused) ? MC_ALLOWED : mc_filter_judge(filter, call);

		if (verdict > harshest)
			harshest = verdict;
	}
	return harshest;
}

bool mc_seccomp_allows(long number, long a, long b, long c, long d, long e, long f)
{
	return likely(!mc_load(&filters)) ||
	       mc_seccomp_judge(&(struct mc_system_call){ number, { a, b, c, d, e, f } }) ==
		       MC_ALLOWED;
}

long mc_checked_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	if (likely(!mc_load(&filters)) || mc_seccomp_allows(number, a, b, c, d, e, f))
		return mc_libc_syscall(number, a, b, c, d, e, f);
	errno = EPERM;
	return -1;
}
