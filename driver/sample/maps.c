// SPDX-License-Identifier: GPL-2.0-only
/*
 * Records the executable mappings that samples fall in.
 *
 * A module cannot hook mmap(), and an NMI cannot walk mappings. So after a sample
 * in user mode the thread walks them itself, as task work, before it runs any
 * further. It is about to return to the sampled address and its callers, so their
 * mappings cannot have gone, however short the process's life. To keep this cheap,
 * the NMI makes a request only if something may have changed since the last one,
 * and the task work looks further only if a quick hash has changed.
 *
 * New code shows as a page fault or a new code size. Code that replaces other code
 * shows as a TLB flush, whichever thread has replaced it.
 *
 * A process may have tens of thousands of mappings of data. So the task work looks
 * up the executable mappings that it knows, and searches for others only while
 * those do not add up to the process's code size.
 */
#include <linux/dcache.h>
#include <linux/fs.h>
#include <linux/hash.h>
#include <linux/ktime.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <asm/syscall.h>

#include "compat.h"
#include "core/quota.h"
#include "hooks/work.h"
#include "maps.h"

/* Check this often anyway: replacing a mapping that was never touched flushes nothing. */
#define RECHECK_NS	(100 * NSEC_PER_MSEC)

#define MAP_RECORD_SIZE	(sizeof(struct pmc_record_map) + PATH_MAX + sizeof(u64))

static_assert(MAP_RECORD_SIZE < PMC_MIN_RING_SIZE);

/* A search takes at least this many mappings from each end of the address space. */
#define MIN_SEARCH	64

/* A list up to this long is written whole, which every reader understands. */
#define SHORT_LIST	32

/**
 * struct known_mapping - an executable mapping, as it was when last seen
 * @node: in &pmc_known_maps.tree
 * @link: in &pmc_known_maps.gone instead, once it is no longer mapped
 * @start: its first address
 * @end: the address after its last
 * @pgoff: of its start in the file
 * @file: its file_id()
 * @listed: it belongs in the records, unlike anonymous memory
 * @pending: it has yet to be written there
 */
struct known_mapping {
	union {
		struct rb_node node;
		struct list_head link;
	};
	unsigned long start;
	unsigned long end;
	unsigned long pgoff;
	u64 file;
	bool listed;
	bool pending;
};

/* One check of a process's mappings, under its mmap_lock and the mutex of @known. */
struct check {
	struct pmc_sampler *sampler;
	struct pmc_known_maps *known;
	struct mm_struct *mm;
	unsigned long code_pages;	/* found so far, as mm->exec_vm counts them */
	struct pmc_record_map *record;	/* with the time and the process filled in */
};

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

static u64 displaced_bit(u64 program)
{
	return BIT_ULL(hash_64(program, ilog2(BITS_PER_LONG_LONG)));
}

/* Other file systems have the same inode numbers, and a new file often gets a deleted one's. */
static u64 file_id(const struct vm_area_struct *vma)
{
	const struct inode *inode = vma->vm_file ? file_inode(vma->vm_file) : NULL;

	return inode ? mix(mix(mix(0, inode->i_sb->s_dev), inode->i_ino), inode->i_generation) : 0;
}

static bool is_listed(const struct vm_area_struct *vma)
{
	return vma->vm_file || vma->vm_start == (unsigned long)vma->vm_mm->context.vdso;
}

static unsigned long code_pages(const struct vm_area_struct *vma)
{
	if ((vma->vm_flags & (VM_EXEC | VM_WRITE | VM_STACK)) != VM_EXEC)
		return 0;
	return (vma->vm_end - vma->vm_start) >> PAGE_SHIFT;
}

static bool is_same(const struct known_mapping *mapping, const struct vm_area_struct *vma)
{
	return vma->vm_flags & VM_EXEC && mapping->start == vma->vm_start &&
	       mapping->end == vma->vm_end && mapping->pgoff == vma->vm_pgoff &&
	       mapping->file == file_id(vma) && mapping->listed == is_listed(vma);
}

static struct known_mapping *first_mapping(const struct pmc_known_maps *known)
{
	return rb_entry_safe(rb_first(&known->tree), struct known_mapping, node);
}

static struct known_mapping *next_mapping(const struct known_mapping *mapping)
{
	return rb_entry_safe(rb_next(&mapping->node), struct known_mapping, node);
}

static void free_mapping(struct pmc_sampler *sampler, struct known_mapping *mapping)
{
	pmc_quota_refund(sampler->quota, sizeof(*mapping));
	kfree(mapping);
	cond_resched();
}

static void free_gone(struct pmc_sampler *sampler, struct pmc_known_maps *known)
{
	struct known_mapping *mapping, *next;

	list_for_each_entry_safe(mapping, next, &known->gone, link)
		free_mapping(sampler, mapping);
	INIT_LIST_HEAD(&known->gone);
}

static void forget_process(struct pmc_sampler *sampler, struct pmc_known_maps *known)
{
	struct known_mapping *mapping, *next;

	rbtree_postorder_for_each_entry_safe(mapping, next, &known->tree, node)
		free_mapping(sampler, mapping);
	free_gone(sampler, known);
	known->tree = RB_ROOT;
	known->nr_listed = 0;
	known->time = 0;
	known->changed = true;
	known->has_base = false;
}

static void remove_mapping(struct check *check, struct known_mapping *mapping)
{
	struct pmc_known_maps *known = check->known;

	rb_erase(&mapping->node, &known->tree);
	known->nr_listed -= mapping->listed;
	if (mapping->listed && !mapping->pending) {
		list_add_tail(&mapping->link, &known->gone);
		known->changed = true;
	} else {
		free_mapping(check->sampler, mapping);
	}
}

static void remove_stale_mappings(struct check *check)
{
	struct known_mapping *mapping, *next;

	for (mapping = first_mapping(check->known); mapping; mapping = next) {
		const struct vm_area_struct *vma = vma_lookup(check->mm, mapping->start);

		next = next_mapping(mapping);
		if (vma && is_same(mapping, vma))
			check->code_pages += code_pages(vma);
		else
			remove_mapping(check, mapping);
		cond_resched();
	}
}

static struct known_mapping *new_mapping(struct pmc_sampler *sampler,
					 const struct vm_area_struct *vma)
{
	struct known_mapping *mapping;

	if (!pmc_quota_charge(sampler->quota, sizeof(*mapping)))
		return NULL;

	mapping = kmalloc(sizeof(*mapping), GFP_KERNEL_ACCOUNT);
	if (!mapping) {
		pmc_quota_refund(sampler->quota, sizeof(*mapping));
		return NULL;
	}

	*mapping = (struct known_mapping) {
		.start = vma->vm_start,
		.end = vma->vm_end,
		.pgoff = vma->vm_pgoff,
		.file = file_id(vma),
		.listed = is_listed(vma),
		.pending = is_listed(vma),
	};
	return mapping;
}

/* The link that leads to the mapping at @start, or where that would go under *@parent. */
static struct rb_node **find_link(struct pmc_known_maps *known, unsigned long start,
				  struct rb_node **parent)
{
	struct rb_node **link = &known->tree.rb_node;

	*parent = NULL;
	while (*link) {
		const struct known_mapping *mapping = rb_entry(*link, struct known_mapping, node);

		if (start == mapping->start)
			break;
		*parent = *link;
		link = start < mapping->start ? &(*link)->rb_left : &(*link)->rb_right;
	}
	return link;
}

static bool is_known(struct pmc_known_maps *known, const struct vm_area_struct *vma)
{
	struct rb_node *parent, *node = *find_link(known, vma->vm_start, &parent);

	return node && is_same(rb_entry(node, struct known_mapping, node), vma);
}

/* Add @vma if it is executable and new. Returns false if there is no memory for it. */
static bool add_mapping(struct check *check, const struct vm_area_struct *vma)
{
	struct pmc_known_maps *known = check->known;
	struct known_mapping *mapping;
	struct rb_node **link, *parent;

	if (!(vma->vm_flags & VM_EXEC))
		return true;

	link = find_link(known, vma->vm_start, &parent);
	if (*link)
		return true;

	mapping = new_mapping(check->sampler, vma);
	if (!mapping) {
		preempt_disable();
		pmc_ring_lose(&this_cpu_ptr(check->sampler->cpus)->writer, PMC_LOSS_OTHERS, 1);
		preempt_enable();
		return false;
	}

	rb_link_node(&mapping->node, parent, link);
	rb_insert_color(&mapping->node, &known->tree);
	known->nr_listed += mapping->listed;
	known->changed |= mapping->listed;
	check->code_pages += code_pages(vma);
	return true;
}

/*
 * Mappings are handed out downwards, so a program, its first libraries and its newest
 * ones lie near the ends of the address space. Writable code is not part of the code
 * size, so it is found only near an end, or when it is sampled.
 */
static bool search_mappings(struct check *check)
{
	struct mm_struct *mm = check->mm;
	int i;

	VMA_ITERATOR(upward, mm, 0);
	VMA_ITERATOR(downward, mm, TASK_SIZE_MAX);

	for (i = 0; i < mm->map_count; i++) {
		const struct vm_area_struct *vma;

		if (i >= 2 * MIN_SEARCH && check->code_pages == mm->exec_vm)
			break;

		vma = i % 2 ? vma_prev(&downward) : vma_next(&upward);
		if (vma && !add_mapping(check, vma))
			return false;
		if (i % MIN_SEARCH == 0)
			cond_resched();
	}
	return true;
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

static bool write_record(struct pmc_sampler *sampler, struct pmc_record *record)
{
	bool written;

	preempt_disable();
	written = pmc_sampler_write_other(sampler, record);
	preempt_enable();
	return written;
}

/* Write a map record that has no file. @head gives its tag, site, time and process. */
static bool record_range(struct pmc_sampler *sampler, struct pmc_record head, u64 length)
{
	u64 cells[sizeof(struct pmc_record_map) / sizeof(u64) + 1] = {};
	struct pmc_record_map *record = (void *)cells;

	record->head = head;
	record->head.size = sizeof(cells);
	record->length = length;
	return write_record(sampler, &record->head);
}

/* Say that the process's mappings are unknown from @sample on, with a list of one empty mapping. */
static bool record_unknown(struct pmc_sampler *sampler, const struct pmc_map_sample *sample)
{
	struct pmc_record head = { .tag = PMC_TAG_MAP, .time = sample->time, .pid = sample->pid };

	return record_range(sampler, head, 0);
}

static bool record_unmapped(struct check *check, u64 start, u64 length)
{
	struct pmc_record head = check->record->head;

	head.tag = PMC_TAG_MAP_CHANGE;
	head.flags = 0;
	head.site = start;
	return record_range(check->sampler, head, length);
}

/* Write the whole list with PMC_TAG_MAP, or else what is new in it. It has no stale mappings. */
static bool record_mappings(struct check *check, u16 tag)
{
	struct known_mapping *mapping;

	check->record->head.tag = tag;
	for (mapping = first_mapping(check->known); mapping; mapping = next_mapping(mapping)) {
		if (tag == PMC_TAG_MAP ? !mapping->listed : !mapping->pending)
			continue;

		describe_mapping(check->record, vma_lookup(check->mm, mapping->start));
		if (!write_record(check->sampler, &check->record->head))
			return false;
		mapping->pending = false;
		cond_resched();
	}
	return true;
}

static bool record_list(struct check *check)
{
	free_gone(check->sampler, check->known);
	check->known->has_base = record_mappings(check, PMC_TAG_MAP);
	return check->known->has_base;
}

/* Unmap everything, as far as the reader knows, so that it can be mapped anew. */
static bool record_base(struct check *check)
{
	struct known_mapping *mapping;

	free_gone(check->sampler, check->known);
	for (mapping = first_mapping(check->known); mapping; mapping = next_mapping(mapping))
		mapping->pending = mapping->listed;
	check->known->has_base = record_unmapped(check, 0, U64_MAX);
	return check->known->has_base;
}

/* What finds no room in the ring is left for the next check, so any number get through. */
static bool record_changes(struct check *check)
{
	struct known_mapping *mapping, *next;

	if (!check->known->has_base && !record_base(check))
		return false;

	list_for_each_entry_safe(mapping, next, &check->known->gone, link) {
		if (!record_unmapped(check, mapping->start, mapping->end - mapping->start))
			return false;
		list_del(&mapping->link);
		free_mapping(check->sampler, mapping);
	}
	return record_mappings(check, PMC_TAG_MAP_CHANGE) && record_unmapped(check, 0, 0);
}

/* Bring the records up to date with the tree. Returns false if they are not all written. */
static bool record_update(struct check *check, const struct pmc_map_sample *sample, u64 generation)
{
	struct pmc_known_maps *known = check->known;
	bool whole = !check->sampler->map_changes || known->nr_listed <= SHORT_LIST;
	/* Another thread may have replaced a mapping while this one waited for its turn. */
	bool raced = generation != sample->tlb_generation;
	bool written;

	/* Changes build on each other, so they cannot be dated before any that are written. */
	raced |= sample->time <= known->time && (known->changed || !whole);
	if ((raced || !whole) && !record_unknown(check->sampler, sample))
		return false;

	check->record = kzalloc(MAP_RECORD_SIZE, GFP_KERNEL);
	if (!check->record)
		return false;

	check->record->head.time = raced ? max(ktime_get_mono_fast_ns(), known->time + 1) :
					   sample->time;
	check->record->head.pid = sample->pid;
	known->time = max(known->time, check->record->head.time);
	written = whole ? record_list(check) : record_changes(check);
	known->changed = !written;
	kfree(check->record);
	return written;
}

/* @sample cannot be checked. The new epoch makes the next sample end the doubt. */
static void give_up(struct pmc_sampler *sampler, const struct pmc_map_sample *sample)
{
	record_unknown(sampler, sample);
	atomic_inc(&sampler->map_epoch);
}

/* Returns false if the mappings have changed and could not all be recorded. */
static bool check_mappings(struct check *check, const struct pmc_map_sample *sample)
{
	const struct vm_area_struct *vma = vma_lookup(check->mm, sample->address);
	u64 program = program_id(check->mm), generation = tlb_generation(check->mm);
	u64 quick_hash = mix(mix(program, check->mm->exec_vm), generation);
	struct pmc_known_maps *known = check->known;
	bool holds;

	if (known->program != program) {
		forget_process(check->sampler, known);
		if (known->program)
			WRITE_ONCE(known->displaced,
				   known->displaced | displaced_bit(known->program));
		/* Pairs with pmc_maps_unchecked(). */
		smp_store_release(&known->program, program);
	}

	/* Another thread's later sample may have been served first: that list starts too late. */
	holds = !known->changed && known->epoch == sample->epoch && known->time <= sample->time;

	/* A mapping can go without changing the hash, so look up each one before listing it. */
	if (!holds || quick_hash != known->quick_hash || (vma && !is_known(known, vma))) {
		remove_stale_mappings(check);
		if ((vma && !add_mapping(check, vma)) || !search_mappings(check))
			return false;
		known->quick_hash = quick_hash;
	}

	if ((!holds || known->changed) && !record_update(check, sample, generation))
		return false;

	known->epoch = sample->epoch;
	WRITE_ONCE(known->tlb_generation, generation);
	return true;
}

static bool update_mappings(struct pmc_sampler *sampler, const struct pmc_map_sample *sample,
			    struct mm_struct *mm)
{
	struct check check = { .sampler = sampler, .known = known_maps(sampler), .mm = mm };
	bool checked;

	mutex_lock(&check.known->mutex);
	checked = check_mappings(&check, sample);
	mutex_unlock(&check.known->mutex);
	return checked;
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
	pmc_work_end();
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
	    syscall_get_nr(current, task_pt_regs(current)) != -1 || current->flags & PF_EXITING) {
		give_up(cpu->sampler, &cpu->map_sample);
		return;
	}

	request->sample = cpu->map_sample;
	request->sampler = cpu->sampler;
	kref_get(&cpu->sampler->refcount);
	pmc_work_begin();
	pmc_task_work_add(current, &request->work, serve_request);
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
	u64 program = program_id(mm);

	/* Pairs with check_mappings(). */
	if (smp_load_acquire(&known->program) != program)
		return READ_ONCE(known->displaced) & displaced_bit(program);
	return READ_ONCE(known->tlb_generation) != tlb_generation(mm);
}

void pmc_maps_open(struct pmc_sampler *sampler)
{
	unsigned int i;

	for (i = 0; i < PMC_PROCESS_SLOTS; i++) {
		mutex_init(&sampler->processes[i].mutex);
		INIT_LIST_HEAD(&sampler->processes[i].gone);
	}
}

/* The last request has been served. */
void pmc_maps_close(struct pmc_sampler *sampler)
{
	unsigned int i;

	for (i = 0; i < PMC_PROCESS_SLOTS; i++)
		forget_process(sampler, &sampler->processes[i]);
}
