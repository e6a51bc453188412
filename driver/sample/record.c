// SPDX-License-Identifier: GPL-2.0-only
/* Builds one sample's record, with its call chain. All of this runs in the NMI. */
#include <linux/sched/task_stack.h>
#include <linux/string.h>
#include <linux/uaccess.h>
#include <asm/unwind.h>

#include "maps.h"
#include "record.h"
#include "sites.h"
#include "snapshot.h"

/* Room for the largest record that the NMI builds, which is too large for its stack. */
struct scratch {
	u64 cells[sizeof(struct pmc_record_sample) / sizeof(u64) + PMC_MAX_CALLERS];
};

static DEFINE_PER_CPU(struct scratch, scratch);

/* What a frame pointer points to. */
struct frame {
	unsigned long next;
	unsigned long return_address;
};

static bool append(struct pmc_record_sample *sample, unsigned long address)
{
	unsigned int count = (sample->head.size - sizeof(*sample)) / sizeof(u64);

	if (count == PMC_MAX_CALLERS) {
		sample->head.flags |= PMC_RECORD_CUT;
		return false;
	}

	sample->callers[count] = address;
	sample->head.size += sizeof(u64);
	return true;
}

/* Given @regs, the unwinder starts at the caller of the interrupted function. */
static void add_kernel_callers(struct pmc_record_sample *sample, struct pt_regs *regs)
{
	struct unwind_state state;
	unsigned long address;

	for (unwind_start(&state, current, regs, NULL); !unwind_done(&state);
	     unwind_next_frame(&state)) {
		address = unwind_get_return_address(&state);
		if (!address || !append(sample, address))
			break;
	}
}

static bool append_user(struct pmc_record_sample *sample, unsigned long address)
{
	return address && address < TASK_SIZE_MAX && append(sample, address);
}

/* The stack is not to be trusted: each frame must lie above the last, and return to user space. */
static void add_user_callers(struct pmc_record_sample *sample, struct pt_regs *regs)
{
	unsigned long address = regs->bp;
	struct frame frame;

	if (!user_64bit_mode(regs))
		return;

	while (!copy_from_user_nmi(&frame, (void __user *)address, sizeof(frame)) &&
	       append_user(sample, frame.return_address) && frame.next > address)
		address = frame.next;
}

static bool write_name(struct pmc_sampler *sampler, const struct pmc_last_thread *thread, u64 time)
{
	struct pmc_record_comm *record = (void *)this_cpu_ptr(&scratch);
	size_t length;

	*record = (struct pmc_record_comm) {
		.head = { .tag = PMC_TAG_COMM, .time = time, .pid = thread->pid },
		.tid = thread->tid,
	};
	strscpy_pad(record->name, thread->comm, TASK_COMM_LEN);
	length = strlen(record->name);
	record->head.size = sizeof(*record) + round_up(length + 1, sizeof(u64));
	return pmc_sampler_write_other(sampler, &record->head);
}

/* A thread that has been away may have had another name in another CPU's ring. */
static void identify_current(struct pmc_sampler *sampler, struct pmc_last_thread *last, u64 time)
{
	if (likely(last->named && last->global_tid == current->pid &&
		   last->start_time == current->start_time &&
		   last->migrations == current->se.nr_migrations &&
		   !__builtin_memcmp(last->comm, current->comm, TASK_COMM_LEN)))
		return;

	last->global_tid = current->pid;
	last->start_time = current->start_time;
	last->migrations = current->se.nr_migrations;
	last->tid = pmc_sampler_id(sampler, current, PIDTYPE_PID);
	last->pid = pmc_sampler_id(sampler, current, PIDTYPE_TGID);
	memcpy(last->comm, current->comm, TASK_COMM_LEN);
	last->named = write_name(sampler, last, time);
}

/* Where the thread left user mode, or NULL if it has never been there. */
static struct pt_regs *user_regs(struct pt_regs *regs)
{
	if (user_mode(regs))
		return regs;
	if (current->flags & (PF_KTHREAD | PF_IO_WORKER) || !current->mm)
		return NULL;
	return task_pt_regs(current);
}

/*
 * A user-mode overflow can skid into the kernel; report where the thread entered it. Returns
 * the thread's region.
 */
static u64 locate(struct pmc_sampler *sampler, struct pmc_record_sample *sample,
		  struct pt_regs *regs)
{
	bool in_kernel = sampler->kernel_mode && !user_mode(regs);
	struct pt_regs *user = user_regs(regs);
	struct pmc_position position;

	if (in_kernel) {
		sample->head.site = regs->ip;
		sample->head.flags = PMC_RECORD_KERNEL;
		if (sampler->callers)
			add_kernel_callers(sample, regs);
	}
	if (!user)
		return 0;

	if (user != regs && pmc_maps_unchecked(sampler))
		sample->head.flags |= PMC_RECORD_UNCHECKED;
	if (!in_kernel && user->ip < TASK_SIZE_MAX)
		sample->head.site = user->ip;
	if (sampler->callers && (!in_kernel || append_user(sample, user->ip)) &&
	    sampler->frame_pointers)
		add_user_callers(sample, user);
	position = pmc_current_position();
	sample->bytecode = position.site;
	return position.region;
}

static noinline bool write_region(struct pmc_sampler *sampler,
				  const struct pmc_record_sample *sample, u64 region)
{
	struct pmc_record_region record = {
		.head = {
			.tag = PMC_TAG_REGION,
			.size = sizeof(record),
			.time = sample->head.time,
			.pid = sample->head.pid,
		},
		.cpu = sample->cpu,
		.region = region,
	};

	if (!pmc_sampler_write(sampler, &record.head, NULL))
		return false;

	this_cpu_ptr(sampler->cpus)->region = region;
	return true;
}

/* Returns the snapshot that goes with @sample, or NULL. */
static noinline struct pmc_record *take_snapshot(struct pmc_context *context, struct pt_regs *regs,
						 struct pmc_record *sample)
{
	struct pmc_record_snapshot *snapshot = pmc_sampler_snapshot(context->set->sampler);
	unsigned int state;

	if (!snapshot || !user_regs(regs))
		return NULL;

	state = pmc_snapshot_take(snapshot, context, regs);
	sample->flags |= PMC_CHAIN_FLAGS(state);
	snapshot->head.time = sample->time;
	snapshot->head.pid = sample->pid;
	return state == PMC_CHAIN_UNJUDGED ? &snapshot->head : NULL;
}

/* The sample stands for @periods. Unless it is taken at a rate, all but one were throttled. */
void pmc_record_sample(struct pmc_context *context, struct pt_regs *regs, u64 time, u64 periods)
{
	struct pmc_sampler *sampler = context->set->sampler;
	struct pmc_record_sample *sample = (void *)this_cpu_ptr(&scratch);
	struct pmc_sampler_cpu *cpu = this_cpu_ptr(sampler->cpus);
	u64 throttled = sampler->interval_ns ? 0 : periods - 1;
	struct pmc_record *snapshot = NULL;
	u64 region;

	identify_current(sampler, &cpu->last, time);
	*sample = (struct pmc_record_sample) {
		.head = {
			.tag = PMC_TAG_SAMPLE,
			.size = sizeof(*sample),
			.time = time,
			.pid = cpu->last.pid,
		},
		.tid = cpu->last.tid,
		.cpu = smp_processor_id(),
		.periods = periods,
	};
	region = locate(sampler, sample, regs);
	if (throttled)
		sample->head.flags |= PMC_RECORD_THROTTLED;
	if (unlikely(sampler->stack_size))
		snapshot = take_snapshot(context, regs, &sample->head);

	if ((unlikely(region != cpu->region) && !write_region(sampler, sample, region)) ||
	    !pmc_sampler_write(sampler, &sample->head, snapshot)) {
		pmc_ring_lose(&cpu->writer, PMC_LOSS_SAMPLES, 1 + throttled);
		return;
	}
	if (throttled)
		pmc_ring_lose(&cpu->writer, PMC_LOSS_THROTTLED, throttled);
	if (user_mode(regs))
		pmc_maps_follow_sample(cpu, &sample->head);
}
