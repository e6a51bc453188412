// SPDX-License-Identifier: GPL-2.0-only
/* Copies a sampled thread's user-mode registers and stack, for user space to unwind. */
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "sampler.h"
#include "snapshot.h"

/* Functions save registers below the stack pointer, and epilogues leave them described there. */
#define RED_ZONE	128

/* In the order of DWARF's numbers. */
static const u8 register_offsets[PMC_NR_REGISTERS] = {
	offsetof(struct pt_regs, ax), offsetof(struct pt_regs, dx), offsetof(struct pt_regs, cx),
	offsetof(struct pt_regs, bx), offsetof(struct pt_regs, si), offsetof(struct pt_regs, di),
	offsetof(struct pt_regs, bp), offsetof(struct pt_regs, sp), offsetof(struct pt_regs, r8),
	offsetof(struct pt_regs, r9), offsetof(struct pt_regs, r10), offsetof(struct pt_regs, r11),
	offsetof(struct pt_regs, r12), offsetof(struct pt_regs, r13), offsetof(struct pt_regs, r14),
	offsetof(struct pt_regs, r15), offsetof(struct pt_regs, ip),
};

/*
 * Whether a caller without CAP_PERFMON may attach @set to @task, which it may count.
 * A stack holds secrets, and a module cannot ask Yama who may read them, so this is
 * the rule that Yama applies by default: the caller's own process and its descendants.
 */
bool pmc_snapshots_allowed(const struct pmc_set *set, struct task_struct *task)
{
	bool related = false;

	if (!set->sampler || !set->sampler->stack_size)
		return true;

	/* The parent of a task that has been reaped may have been freed. */
	rcu_read_lock();
	for (; !related && task->pid && pid_alive(task); task = rcu_dereference(task->real_parent))
		related = same_thread_group(task, current);
	rcu_read_unlock();
	return related;
}

/*
 * The user's registers are in the frame at the top of the kernel stack. A system call
 * pushes and pops them one by one, and those not in the frame are then still in the CPU.
 * Returns the offset in the frame from which it is filled in, or -1 if that is unknown.
 */
static long saved_from(struct pt_regs *regs, struct pt_regs *frame)
{
	unsigned long start = (unsigned long)frame;

	if (user_mode(regs))
		return 0;
	/* Linux 5.10's entry from int 0x80 keeps a kernel address in RDI until it has pushed it. */
	if (regs->sp > (unsigned long)&frame->di && regs->sp <= (unsigned long)&frame->ip &&
	    regs->di >= TASK_SIZE_MAX)
		return -1;
	if (regs->sp >= (unsigned long)task_stack_page(current) &&
	    regs->sp <= (unsigned long)&frame->ip)
		return max(regs->sp, start) - start;

	/* This is an interrupt's stack, unless it is entry code. The NMI adds one level itself. */
	return hardirq_count() > HARDIRQ_OFFSET || regs->flags & X86_EFLAGS_IF ? 0 : -1;
}

static bool copy_registers(struct pmc_record_snapshot *snapshot, struct pt_regs *regs)
{
	struct pt_regs *frame = user_mode(regs) ? regs : task_pt_regs(current);
	long saved = saved_from(regs, frame);
	unsigned int i;

	/* During an exec the registers are the old program's, and the memory the new one's. */
	if (saved < 0 || !user_mode(frame) || !user_64bit_mode(frame) || current->in_execve)
		return false;

	for (i = 0; i < PMC_NR_REGISTERS; i++) {
		unsigned int offset = register_offsets[i];

		snapshot->registers[i] = regs_get_register(offset < saved ? regs : frame, offset);
	}
	return snapshot->registers[PMC_REGISTER_IP] < TASK_SIZE_MAX &&
	       snapshot->registers[PMC_REGISTER_SP] < TASK_SIZE_MAX;
}

/*
 * Where the stack ends, if that is between @sp and @limit; otherwise 0. Above the first
 * thread's stack are the arguments and the environment. The C libraries put any other
 * thread's control block above its stack.
 */
static unsigned long stack_top(unsigned long sp, unsigned long limit)
{
	unsigned long top = READ_ONCE(current->mm->start_stack);

	if (top < sp || top > limit)
		top = current->thread.fsbase;
	return top < sp || top > limit ? 0 : top;
}

/*
 * A page that is not present usually lies past the end of the stack. If the stack is
 * known to go on, it is part of a large variable that has not been written yet.
 */
static void copy_stack(struct pmc_record_snapshot *snapshot, size_t size)
{
	unsigned long sp = round_down(snapshot->registers[PMC_REGISTER_SP], sizeof(u64));
	unsigned long start = sp - min_t(unsigned long, sp, RED_ZONE);
	unsigned long limit = min(start + size, TASK_SIZE_MAX);
	unsigned long top = round_down(stack_top(sp, limit), sizeof(u64));
	unsigned long end = top ?: limit, address, next;

	for (address = start; address < end; address = next) {
		void *to = (void *)snapshot->words + (address - start);

		next = min(PAGE_ALIGN(address + 1), end);
		if (!copy_from_user_nmi(to, (void __user *)address, next - address))
			continue;
		if (!top && next > sp)
			break;
		memset(to, 0, next - address);
	}

	snapshot->head.site = start;
	snapshot->head.size = sizeof(*snapshot) + address - start;
	snapshot->head.flags = top ? 0 : PMC_RECORD_CUT;
}

static bool may_read_stack(const struct pmc_context *context)
{
	return context->privileged || pmc_task_dumpable(current);
}

/*
 * In an NMI that has interrupted a user thread. Fills in all but the time and the
 * process, and returns PMC_CHAIN_UNJUDGED; or returns why there is no snapshot.
 */
unsigned int pmc_snapshot_take(struct pmc_record_snapshot *snapshot, struct pmc_context *context,
			       struct pt_regs *regs)
{
	if (!may_read_stack(context))
		return PMC_CHAIN_DENIED;
	if (!copy_registers(snapshot, regs))
		return PMC_CHAIN_NO_REGISTERS;

	snapshot->head = (struct pmc_record) { .tag = PMC_TAG_SNAPSHOT };
	copy_stack(snapshot, context->set->sampler->stack_size);

	/* Another thread may have made the process undumpable, and then stored a secret. */
	smp_rmb();
	return may_read_stack(context) ? PMC_CHAIN_UNJUDGED : PMC_CHAIN_DENIED;
}
