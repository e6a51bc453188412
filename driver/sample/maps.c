// SPDX-License-Identifier: GPL-2.0-only
/*
 * Records the executable mappings that samples fall in.
 *
 * A module cannot hook mmap(), and an NMI cannot walk mappings. So after a sample
 * in user mode the thread walks them itself, as task work, before it runs any
 * further. It is about to return to the sampled address and its callers, so their
 * mappings cannot have gone, however short the process's life. To keep this cheap,
 * the NMI makes a request only if something may have changed since the last one,
 * and the task work walks only if a quick hash has changed.
 *
 * New code shows as a page fault or a new code size. Code that replaces other code
 * shows as a TLB flush, whichever thread has replaced it.
 */
#include <linux/dcache.h>
#include <linux/fs.h>
#include <linux/hash.h>
#include <linux/ktime.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/wait_bit.h>
#include <asm/syscall.h>

#include "compat.h"
#include "hooks/task.h"
#include "maps.h"

/* Check this often anyway: replacing a mapping that was never touched flushes nothing. */
#define RECHECK_NS	(100 * NSEC_PER_MSEC)

#define MAP_RECORD_SIZE	(sizeof(struct pmc_record_map) + PATH_MAX + sizeof(u64))

static_assert(MAP_RECORD_SIZE < PMC_MIN_RING_SIZE);

/* Task work cannot be cancelled, so unloading waits for it. */
static atomic_t nr_requests;
static bool ever_requested;

static u64 mix(u64 hash, u64 value)
{
	return (rol64(hash, 29) ^ value) * GOLDEN_RATIO_64;
}

static u64 tlb_generation(struct mm_struct *mm)
{
	return atomic64_read(&mm->context.tlb_gen);
}

/* No two address spaces ever have one ctx_id, but a vfork() child shares its parent's. */
static u64 program_id(const struct mm_struct *mm)
{
	return mix(mix(0, current->tgid), mm->context.ctx_id);
}

static struct pmc_known_maps *known_maps(struct pmc_sampler *sampler)
{
	return &sampler->processes[current->tgid % PMC_PROCESS_SLOTS];
}

static u64 mix_mapping(u64 hash, const struct vm_area_struct *vma)
{
	hash = mix(mix(mix(hash, vma->vm_start), vma->vm_end), vma->vm_pgoff);
	return mix(hash, vma->vm_file ? file_user_inode(vma->vm_file)->i_ino : 0);
}

static bool is_recorded(const struct vm_area_struct *vma)
{
	return vma->vm_flags & VM_EXEC &&
	       (vma->vm_file || vma->vm_start == (unsigned long)vma->vm_mm->context.vdso);
}

static u64 hash_mappings(struct mm_struct *mm, u64 hash)
{
	struct vm_area_struct *vma;

	VMA_ITERATOR(iterator, mm, 0);

	for_each_vma(iterator, vma)
		if (is_recorded(vma))
			hash = mix_mapping(hash, vma);
	return hash;
}

/* On overlayfs vm_file is the file underneath, whose path means nothing to user space. */
static void describe_mapping(struct pmc_record_map *record, const struct vm_area_struct *vma)
{
	struct file *file = vma->vm_file;
	const char *path = file ? d_path(file_user_path(file), record->path, PATH_MAX) : "[vdso]";
	size_t length = IS_ERR(path) ? 0 : strlen(path);

	if (length)
		memmove(record->path, path, length);
	memset(record->path + length, 0, sizeof(u64));

	record->head.size = sizeof(*record) + round_up(length + 1, sizeof(u64));
	record->head.flags = IS_ERR(path) ? PMC_RECORD_CUT : 0;
	record->head.site = vma->vm_start;
	record->length = vma->vm_end - vma->vm_start;
	record->offset = file ? (u64)vma->vm_pgoff << PAGE_SHIFT : 0;
	record->inode = file ? file_user_inode(file)->i_ino : 0;
}

/* Returns whether all were written. */
static bool record_mappings(struct pmc_sampler *sampler, struct mm_struct *mm, pid_t pid, u64 time)
{
	struct pmc_record_map *record = kzalloc(MAP_RECORD_SIZE, GFP_KERNEL);
	struct vm_area_struct *vma;
	bool written = true;

	VMA_ITERATOR(iterator, mm, 0);

	if (!record)
		return false;

	record->head.tag = PMC_TAG_MAP;
	record->head.time = time;
	record->head.pid = pid;
	for_each_vma(iterator, vma) {
		if (!is_recorded(vma))
			continue;

		describe_mapping(record, vma);
		preempt_disable();
		written = pmc_sampler_write_other(sampler, &record->head);
		preempt_enable();
		if (!written)
			break;
	}
	kfree(record);
	return written;
}

/* Say that the process's mappings are unknown from @sample on, with a list of one empty mapping. */
static void record_unknown(struct pmc_sampler *sampler, const struct pmc_map_sample *sample)
{
	u64 cells[sizeof(struct pmc_record_map) / sizeof(u64) + 1] = {};
	struct pmc_record *record = (void *)cells;

	record->tag = PMC_TAG_MAP;
	record->size = sizeof(cells);
	record->time = sample->time;
	record->pid = sample->pid;

	preempt_disable();
	pmc_sampler_write_other(sampler, record);
	preempt_enable();
}

/* @sample cannot be checked. The new epoch makes the next sample list the mappings again. */
static void give_up(struct pmc_sampler *sampler, const struct pmc_map_sample *sample)
{
	record_unknown(sampler, sample);
	atomic_inc(&sampler->map_epoch);
}

/* Returns false if the mappings have changed and could not all be recorded. */
static bool update_mappings(struct pmc_sampler *sampler, const struct pmc_map_sample *sample,
			    struct mm_struct *mm)
{
	const struct vm_area_struct *vma = vma_lookup(mm, sample->address);
	u64 program = program_id(mm), generation = tlb_generation(mm);
	struct pmc_known_maps *known = known_maps(sampler);
	u64 seed = mix(program, sample->epoch), time = sample->time;
	u64 quick_hash, full_hash, known_quick, known_full;
	bool covered;

	quick_hash = mix(mix(seed, mm->exec_vm), generation);
	if (vma)
		quick_hash = mix_mapping(quick_hash, vma);

	known_quick = READ_ONCE(known->quick_hash);
	known_full = READ_ONCE(known->full_hash);
	/* Pairs with the barrier below, so that the time is not that of an older list. */
	smp_rmb();
	/* Another thread's later sample may have been served first: that list starts too late. */
	covered = READ_ONCE(known->time) <= time;
	if (covered && quick_hash == known_quick)
		return true;

	full_hash = hash_mappings(mm, seed);
	if (!covered || full_hash != known_full) {
		/* Another thread may have replaced a mapping while this one waited for its turn. */
		if (generation != sample->tlb_generation) {
			record_unknown(sampler, sample);
			time = ktime_get_mono_fast_ns();
		}
		if (!record_mappings(sampler, mm, sample->pid, time))
			return false;
		WRITE_ONCE(known->time, time);
	}

	/* Pairs with the barrier above. */
	smp_wmb();
	WRITE_ONCE(known->quick_hash, quick_hash);
	WRITE_ONCE(known->full_hash, full_hash);
	WRITE_ONCE(known->program, program);
	WRITE_ONCE(known->tlb_generation, generation);
	return true;
}

static void serve_request(struct callback_head *work)
{
	struct pmc_map_request *request = container_of(work, struct pmc_map_request, work);
	struct pmc_sampler *sampler = request->sampler;
	struct mm_struct *mm = current->mm;
	bool checked = false;

	/* A thread that is being killed may run its task work after it has dropped its mm. */
	if (mm && !mmap_read_lock_killable(mm)) {
		checked = update_mappings(sampler, &request->sample, mm);
		mmap_read_unlock(mm);
	}
	if (!checked)
		give_up(sampler, &request->sample);

	/* Pairs with find_free_request(). */
	smp_store_release(&request->sampler, NULL);
	pmc_sampler_put(sampler);
	if (atomic_dec_and_test(&nr_requests))
		wake_up_var(&nr_requests);
}

static struct pmc_map_request *find_free_request(struct pmc_sampler_cpu *cpu)
{
	unsigned int i;

	for (i = 0; i < PMC_MAP_REQUESTS; i++)
		/* Pairs with serve_request(), which may run on any CPU. */
		if (!smp_load_acquire(&cpu->map_requests[i].sampler))
			return &cpu->map_requests[i];
	return NULL;
}

/* In the interrupt that follows the NMI: queue the task work. */
void pmc_maps_work(struct irq_work *work)
{
	struct pmc_sampler_cpu *cpu = container_of(work, struct pmc_sampler_cpu, map_work);
	struct pmc_map_request *request = find_free_request(cpu);

	/* A thread that has begun a system call since could sleep there with the work queued. */
	if (!request || cpu->map_task != current ||
	    syscall_get_nr(current, task_pt_regs(current)) != -1 ||
	    !pmc_task_work_add(&request->work, serve_request)) {
		give_up(cpu->sampler, &cpu->map_sample);
		return;
	}

	/* Nothing runs the work before this interrupt returns. */
	request->sample = cpu->map_sample;
	request->sampler = cpu->sampler;
	kref_get(&cpu->sampler->refcount);
	atomic_inc(&nr_requests);
	WRITE_ONCE(ever_requested, true);
}

/* In the NMI, for a sample in user mode. */
void pmc_maps_follow_sample(struct pmc_sampler_cpu *cpu, const struct pmc_record *sample)
{
	struct mm_struct *mm = current->mm;
	u32 epoch = atomic_read(&cpu->sampler->map_epoch);
	u64 generation = tlb_generation(mm);
	/* These only grow while the thread and its program stay, so their sum shows any change. */
	u64 changes = current->min_flt + current->maj_flt + generation + epoch;
	u64 key = mix(mix(current->start_time, changes), READ_ONCE(mm->exec_vm));

	if (key == cpu->map_key && sample->time - cpu->map_sample.time < RECHECK_NS)
		return;

	cpu->map_key = key;
	cpu->map_task = current;
	cpu->map_sample = (struct pmc_map_sample) {
		.time = sample->time,
		.address = sample->site,
		.tlb_generation = generation,
		.epoch = epoch,
		.pid = sample->pid,
	};
	irq_work_queue(&cpu->map_work);
}

/*
 * In the NMI, for a sample in the kernel, which makes no request: whether the process
 * may have replaced a mapping since its list was last checked.
 */
bool pmc_maps_unchecked(struct pmc_sampler *sampler)
{
	const struct pmc_known_maps *known = known_maps(sampler);
	struct mm_struct *mm = current->mm;

	return READ_ONCE(known->program) == program_id(mm) &&
	       READ_ONCE(known->tlb_generation) != tlb_generation(mm);
}

void pmc_maps_exit(void)
{
	wait_var_event(&nr_requests, !atomic_read(&nr_requests));

	/* The last request may have been preempted on its way out of this module's code. */
	if (ever_requested)
		synchronize_rcu_tasks();
}
