// SPDX-License-Identifier: GPL-2.0-only
/*
 * Records the executable mappings that samples fall in.
 *
 * A module cannot hook mmap(), and an NMI cannot walk mappings. So after a sample
 * in user mode the thread walks them itself, as task work, before it runs any
 * further: the mapping cannot have gone, however short the process's life. To keep
 * this cheap, the NMI makes a request only if the thread has faulted since the last
 * one, and the task work walks only if a quick hash has changed.
 */
#include <linux/dcache.h>
#include <linux/fs.h>
#include <linux/hash.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/task_work.h>
#include <linux/wait_bit.h>
#include <asm/syscall.h>

#include "maps.h"

/* Check this often anyway: another thread may have swapped a library for one of equal size. */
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

static u64 mix_mapping(u64 hash, const struct vm_area_struct *vma)
{
	hash = mix(mix(mix(hash, vma->vm_start), vma->vm_end), vma->vm_pgoff);
	return mix(hash, vma->vm_file ? file_inode(vma->vm_file)->i_ino : 0);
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

static void describe_mapping(struct pmc_record_map *record, const struct vm_area_struct *vma)
{
	struct file *file = vma->vm_file;
	const char *path = file ? file_path(file, record->path, PATH_MAX) : "[vdso]";
	size_t length = IS_ERR(path) ? 0 : strlen(path);

	if (length)
		memmove(record->path, path, length);
	memset(record->path + length, 0, sizeof(u64));

	record->head.size = sizeof(*record) + round_up(length + 1, sizeof(u64));
	record->head.flags = IS_ERR(path) ? PMC_RECORD_CUT : 0;
	record->head.site = vma->vm_start;
	record->length = vma->vm_end - vma->vm_start;
	record->offset = file ? (u64)vma->vm_pgoff << PAGE_SHIFT : 0;
	record->inode = file ? file_inode(file)->i_ino : 0;
}

/* Returns whether all were written. */
static bool record_mappings(struct pmc_sampler *sampler, struct mm_struct *mm, u64 time)
{
	struct pmc_record_map *record = kzalloc(MAP_RECORD_SIZE, GFP_KERNEL);
	struct vm_area_struct *vma;
	bool written = true;

	VMA_ITERATOR(iterator, mm, 0);

	if (!record)
		return false;

	record->head.tag = PMC_TAG_MAP;
	record->head.time = time;
	record->head.pid = task_tgid_nr_ns(current, sampler->pid_ns);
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

/* Returns false if a later sample should ask again. */
static bool update_mappings(const struct pmc_map_request *request, struct mm_struct *mm)
{
	struct pmc_sampler *sampler = request->sampler;
	unsigned int slot = current->tgid % PMC_PROCESS_SLOTS;
	const struct vm_area_struct *vma = vma_lookup(mm, request->address);
	u64 program, quick_hash, full_hash;

	rcu_read_lock();
	program = mix(mix(current->tgid, current->group_leader->start_time), current->self_exec_id);
	rcu_read_unlock();

	quick_hash = mix(program, mm->exec_vm);
	if (vma)
		quick_hash = mix_mapping(quick_hash, vma);
	if (quick_hash == READ_ONCE(sampler->processes[slot].quick_hash))
		return true;

	full_hash = hash_mappings(mm, program);
	if (full_hash != READ_ONCE(sampler->processes[slot].full_hash) &&
	    !record_mappings(sampler, mm, request->time))
		return false;

	WRITE_ONCE(sampler->processes[slot].quick_hash, quick_hash);
	WRITE_ONCE(sampler->processes[slot].full_hash, full_hash);
	return true;
}

static void serve_request(struct callback_head *work)
{
	struct pmc_map_request *request = container_of(work, struct pmc_map_request, work);
	struct pmc_sampler *sampler = request->sampler;
	struct mm_struct *mm = current->mm;

	if (mm && !mmap_read_lock_killable(mm)) {
		if (!update_mappings(request, mm))
			this_cpu_write(sampler->cpus->map_key, 0);
		mmap_read_unlock(mm);
	}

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
	    syscall_get_nr(current, task_pt_regs(current)) != -1) {
		cpu->map_key = 0;
		return;
	}

	request->time = cpu->map_time;
	request->address = cpu->map_address;
	init_task_work(&request->work, serve_request);
	if (task_work_add(current, &request->work, TWA_RESUME))
		return;

	/* Nothing runs the work before this interrupt returns. */
	request->sampler = cpu->sampler;
	kref_get(&cpu->sampler->refcount);
	atomic_inc(&nr_requests);
	WRITE_ONCE(ever_requested, true);
}

/* In the NMI, for a sample in user mode. A thread that runs new code has taken a page fault. */
void pmc_maps_follow_sample(struct pmc_sampler_cpu *cpu, const struct pmc_record *sample)
{
	u64 key = mix(mix(current->start_time, current->min_flt + current->maj_flt),
		      READ_ONCE(current->mm->exec_vm));

	if (key == cpu->map_key && sample->time - cpu->map_time < RECHECK_NS)
		return;

	cpu->map_key = key;
	cpu->map_time = sample->time;
	cpu->map_address = sample->site;
	cpu->map_task = current;
	irq_work_queue(&cpu->map_work);
}

void pmc_maps_exit(void)
{
	wait_var_event(&nr_requests, !atomic_read(&nr_requests));

	/* The last request may have been preempted on its way out of this module's code. */
	if (ever_requested)
		synchronize_rcu_tasks();
}
