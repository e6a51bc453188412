// SPDX-License-Identifier: GPL-2.0-only
/* Creates and frees a set's sampler, and writes records to its rings. */
#include <linux/ktime.h>
#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "compat.h"
#include "core/plan.h"
#include "core/quota.h"
#include "core/refusal.h"
#include "maps.h"
#include "sampler.h"

/* Rings are large, so fail instead of calling the OOM killer on the program that is profiled. */
#define RING_GFP	(PMC_GFP_MAPPED | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

#define SAMPLE_FLAGS	(PMC_SAMPLE_CALLERS | PMC_SAMPLE_STACKS | PMC_SAMPLE_RATE | \
			 PMC_SAMPLE_OUTSIDERS | PMC_SAMPLE_MAP_CHANGES)

static_assert(PMC_RING_DATA == PAGE_SIZE);
static_assert(sizeof(struct pmc_record_snapshot) + PMC_MAX_STACK_SIZE <= PMC_MAX_RECORD_SIZE);

/*
 * The space for one CPU's records, mapped into the kernel at @address. Room for the
 * NMI to take a snapshot follows, which user space cannot map.
 */
struct pmc_ring_pages {
	void *address;
	unsigned int count;
	struct page *pages[];
};

static DEFINE_MUTEX(samplers_mutex);
static LIST_HEAD(samplers);

static int check_stack_size(struct pmc_sampling *request)
{
	u32 size = request->stack_size;

	if (!size)
		return 0;
	if (size < PMC_MIN_STACK_SIZE || size > PMC_MAX_STACK_SIZE || size % sizeof(u64))
		return pmc_refuse(&request->refusal, PMC_REASON_BAD_STACK_SIZE, -EINVAL);
	if (request->ring_size < 2 * size)
		return pmc_refuse(&request->refusal, PMC_REASON_RING_TOO_SMALL, -EINVAL);
	return 0;
}

static int check_request(const struct pmc_set *set, struct pmc_sampling *request)
{
	struct pmc_refusal *refusal = &request->refusal;

	if (request->flags & ~SAMPLE_FLAGS || request->padding || request->event >= set->nr_events)
		return -EINVAL;
	if (!(request->flags & PMC_SAMPLE_STACKS) != !request->stack_size ||
	    !(request->flags & PMC_SAMPLE_RATE) != !request->rate)
		return -EINVAL;
	if (!is_power_of_2(request->ring_size) || request->ring_size < PMC_MIN_RING_SIZE)
		return -EINVAL;
	if (request->ring_size > PMC_MAX_RING_SIZE)
		return pmc_refuse(refusal, PMC_REASON_LIMIT, -E2BIG);
	if (request->period < PMC_MIN_PERIOD || request->period > PMC_MAX_PERIOD)
		return pmc_refuse(refusal, PMC_REASON_BAD_PERIOD, -EINVAL);
	if (request->rate > PMC_MAX_RATE)
		return pmc_refuse(refusal, PMC_REASON_BAD_RATE, -EINVAL);
	if (set->sampler)
		return pmc_refuse(refusal, PMC_REASON_CONFIGURED, -EBADFD);
	if (READ_ONCE(set->serials))
		return pmc_refuse(refusal, PMC_REASON_HAS_TARGETS, -EBADFD);
	return check_stack_size(request);
}

static void set_interrupt(struct pmc_term *term, bool interrupt)
{
	unsigned int type;

	for (type = 0; type < PMC_MAX_CORE_TYPES; type++) {
		term->select[type] &= ~PMC_SELECT_INTERRUPT;
		if (interrupt && term->select[type])
			term->select[type] |= PMC_SELECT_INTERRUPT;
	}
}

/* An event that interrupts cannot share its counter, so the set may no longer fit. */
static int make_interrupt(struct pmc_set *set, unsigned int index, struct pmc_refusal *refusal)
{
	struct pmc_set_event *event = &set->events[index];
	struct pmc_term *term = event->encoding.terms;
	int unplaced;

	if (event->absent)
		return pmc_refuse_event(refusal, index, event->absent, -EOPNOTSUPP);
	if (event->encoding.nr_terms != 1 || term->paired || set->rotates)
		return pmc_refuse_event(refusal, index, PMC_REASON_CANNOT_SAMPLE, -EINVAL);
	if (event->kernel_mode && security_locked_down(LOCKDOWN_PERF))
		return pmc_refuse_event(refusal, index, PMC_REASON_KERNEL_MODE_DENIED, -EACCES);

	set_interrupt(term, true);
	unplaced = pmc_plan_alone(set);
	if (unplaced < 0)
		return 0;

	set_interrupt(term, false);
	return pmc_refuse_event(refusal, unplaced, PMC_REASON_TOO_MANY_EVENTS, -ENOSPC);
}

static void free_ring_pages(struct pmc_ring_pages *ring)
{
	if (!ring)
		return;

	vunmap(ring->address);
	while (ring->count)
		put_page(ring->pages[--ring->count]);
	kvfree(ring);
}

/*
 * A vmalloc() that fails may free its pages only later. Until then a memory cgroup
 * would be full, and its next page fault would call the OOM killer after all.
 */
static struct pmc_ring_pages *alloc_ring_pages(size_t size, gfp_t gfp)
{
	unsigned int count = size >> PAGE_SHIFT;
	struct pmc_ring_pages *ring = kvzalloc(struct_size(ring, pages, count), GFP_KERNEL);

	if (!ring)
		return NULL;

	for (; ring->count < count; ring->count++) {
		ring->pages[ring->count] = alloc_page(gfp);
		if (!ring->pages[ring->count])
			break;
		cond_resched();
	}
	if (ring->count == count)
		ring->address = vmap(ring->pages, count, VM_MAP, PAGE_KERNEL);
	if (ring->address)
		return ring;

	free_ring_pages(ring);
	return NULL;
}

static size_t rings_size(u32 ring_size)
{
	return (size_t)nr_cpu_ids * (PMC_RING_DATA + ring_size);
}

static size_t snapshot_room(u32 stack_size)
{
	return stack_size ? PAGE_ALIGN(sizeof(struct pmc_record_snapshot) + stack_size) : 0;
}

static size_t charge(size_t rings, u32 stack_size)
{
	return rings + roundup_pow_of_two(sizeof(struct pmc_sampler)) +
	       nr_cpu_ids * (sizeof(struct pmc_sampler_cpu) + snapshot_room(stack_size));
}

static void free_sampler(struct kref *kref)
{
	struct pmc_sampler *sampler = container_of(kref, struct pmc_sampler, refcount);
	int cpu;

	mutex_lock(&samplers_mutex);
	list_del(&sampler->node);
	mutex_unlock(&samplers_mutex);

	if (sampler->cpus)
		for_each_possible_cpu(cpu)
			free_ring_pages(per_cpu_ptr(sampler->cpus, cpu)->pages);
	vfree(sampler->headers);
	free_percpu(sampler->cpus);
	put_pid_ns(sampler->pid_ns);
	pmc_maps_close(sampler);
	pmc_quota_put(sampler->quota, charge(sampler->rings_size, sampler->stack_size));
	kvfree(sampler);
}

/* May sleep. */
void pmc_sampler_put(struct pmc_sampler *sampler)
{
	kref_put(&sampler->refcount, free_sampler);
}

/* Returns the space for @cpu's records, which is allocated if need be; or NULL. */
static struct pmc_ring_pages *get_ring_pages(struct pmc_sampler *sampler, int cpu, gfp_t gfp)
{
	struct pmc_sampler_cpu *part = per_cpu_ptr(sampler->cpus, cpu);
	struct pmc_ring_pages *ring = READ_ONCE(part->pages);

	if (ring)
		return ring;

	/* A page fault and hotplug can race to get here. */
	ring = alloc_ring_pages(part->writer.size + snapshot_room(sampler->stack_size), gfp);
	if (ring && cmpxchg(&part->pages, NULL, ring))
		free_ring_pages(ring);
	else if (ring)
		WRITE_ONCE(part->writer.data, ring->address);
	return READ_ONCE(part->pages);
}

/* The page at @offset in the mapping of all the rings, or NULL if there is none to be had. */
struct page *pmc_sampler_page(struct pmc_sampler *sampler, size_t offset)
{
	size_t each = sampler->rings_size / nr_cpu_ids;
	struct pmc_ring_pages *ring;
	int cpu = offset / each;

	offset %= each;
	if (offset < PMC_RING_DATA)
		return vmalloc_to_page(sampler->headers + cpu * PMC_RING_DATA);

	ring = cpu_possible(cpu) ? get_ring_pages(sampler, cpu, RING_GFP) : NULL;
	return ring ? ring->pages[(offset - PMC_RING_DATA) >> PAGE_SHIFT] : NULL;
}

/* For hotplug. The quotas have paid already. If memory is short, the CPU's samples are lost. */
void pmc_samplers_add_cpu(int cpu)
{
	struct pmc_sampler *sampler;

	mutex_lock(&samplers_mutex);
	list_for_each_entry(sampler, &samplers, node)
		get_ring_pages(sampler, cpu, RING_GFP & ~__GFP_ACCOUNT);
	mutex_unlock(&samplers_mutex);
}

static bool alloc_rings(struct pmc_sampler *sampler, u32 ring_size)
{
	int cpu;

	sampler->headers = __vmalloc(nr_cpu_ids * PMC_RING_DATA, PMC_GFP_MAPPED | __GFP_ZERO);
	sampler->cpus = alloc_percpu_gfp(struct pmc_sampler_cpu, GFP_KERNEL_ACCOUNT);
	if (!sampler->headers || !sampler->cpus)
		return false;

	for_each_possible_cpu(cpu) {
		struct pmc_sampler_cpu *part = per_cpu_ptr(sampler->cpus, cpu);

		part->sampler = sampler;
		part->writer.ring = sampler->headers + cpu * PMC_RING_DATA;
		part->writer.size = ring_size;
		part->map_work = IRQ_WORK_INIT_HARD(pmc_maps_work);
	}

	/* A CPU that the loop below does not see online will find the sampler in the list. */
	mutex_lock(&samplers_mutex);
	list_add(&sampler->node, &samplers);
	mutex_unlock(&samplers_mutex);

	for_each_online_cpu(cpu)
		if (!get_ring_pages(sampler, cpu, RING_GFP))
			return false;
	return true;
}

static struct pmc_sampler *alloc_sampler(struct pmc_set *set, const struct pmc_sampling *request)
{
	size_t bytes = charge(rings_size(request->ring_size), request->stack_size);
	struct pmc_sampler *sampler;

	if (!pmc_quota_charge(set->quota, bytes))
		return ERR_PTR(-EDQUOT);

	sampler = kvzalloc(sizeof(*sampler), GFP_KERNEL_ACCOUNT);
	if (!sampler) {
		pmc_quota_refund(set->quota, bytes);
		return ERR_PTR(-ENOMEM);
	}

	kref_init(&sampler->refcount);
	INIT_LIST_HEAD(&sampler->node);
	RCU_INIT_POINTER(sampler->set, set);
	sampler->pid_ns = get_pid_ns(set->pid_ns);
	sampler->quota = pmc_quota_hold(set->quota);
	pmc_maps_open(sampler);
	sampler->rings_size = rings_size(request->ring_size);
	sampler->stack_size = request->stack_size;
	if (!alloc_rings(sampler, request->ring_size)) {
		pmc_sampler_put(sampler);
		return ERR_PTR(-ENOMEM);
	}
	return sampler;
}

static int create(struct pmc_set *set, const struct pmc_sampling *request)
{
	struct pmc_sampler *sampler = alloc_sampler(set, request);

	if (IS_ERR(sampler))
		return PTR_ERR(sampler);

	sampler->period = request->rate ? 1 : request->period;
	sampler->interval_ns = request->rate ? NSEC_PER_SEC / request->rate : 0;
	sampler->last_stride = request->period;
	sampler->event = request->event;
	sampler->callers = request->flags & (PMC_SAMPLE_CALLERS | PMC_SAMPLE_STACKS);
	sampler->frame_pointers = request->flags & PMC_SAMPLE_CALLERS;
	sampler->kernel_mode = set->events[request->event].kernel_mode;
	sampler->outsiders = request->flags & PMC_SAMPLE_OUTSIDERS;
	sampler->map_changes = request->flags & PMC_SAMPLE_MAP_CHANGES;
	set->plain = false;
	/* Pairs with pmc_set_sampler(). */
	smp_store_release(&set->sampler, sampler);
	return 0;
}

/* The set's mutex keeps contexts from being added meanwhile. */
int pmc_sampler_add(struct pmc_set *set, struct pmc_sampling *request)
{
	int err;

	lockdep_assert_held(&set->mutex);

	err = check_request(set, request) ?: make_interrupt(set, request->event, &request->refusal);
	if (err)
		return err;

	err = create(set, request);
	if (err) {
		set_interrupt(set->events[request->event].encoding.terms, false);
		pmc_plan_alone(set);
		return err;
	}

	request->nr_rings = nr_cpu_ids;
	return 0;
}

/* The set has no context left. Pending map requests keep the sampler alive, but not the set. */
void pmc_sampler_close(struct pmc_set *set)
{
	struct pmc_sampler *sampler = set->sampler;
	int cpu;

	RCU_INIT_POINTER(sampler->set, NULL);
	synchronize_rcu();
	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu_ptr(sampler->cpus, cpu)->map_work);

	pmc_sampler_put(sampler);
}

bool pmc_sampler_wants_reader(const struct pmc_sampler *sampler)
{
	int cpu;

	for_each_possible_cpu(cpu)
		if (pmc_ring_wants_reader(&per_cpu_ptr(sampler->cpus, cpu)->writer))
			return true;
	return false;
}

/* The NMI's room for a snapshot, or NULL if this CPU has no ring. */
struct pmc_record_snapshot *pmc_sampler_snapshot(struct pmc_sampler *sampler)
{
	const struct pmc_ring_writer *writer = &this_cpu_ptr(sampler->cpus)->writer;
	void *data = READ_ONCE(writer->data);

	return data ? data + writer->size : NULL;
}

/* Write @record, after @snapshot if that is not NULL. Returns false if there is no room. */
bool pmc_sampler_write(struct pmc_sampler *sampler, struct pmc_record *record,
		       struct pmc_record *snapshot)
{
	struct pmc_ring_writer *writer = &this_cpu_ptr(sampler->cpus)->writer;
	bool written = unlikely(snapshot) ? pmc_ring_write_pair(writer, snapshot, record) :
					    pmc_ring_write(writer, record);
	struct pmc_set *set;

	if (pmc_ring_wants_reader(writer)) {
		set = rcu_dereference_sched(sampler->set);
		if (set && wq_has_sleeper(set->wait))
			irq_work_queue(&set->wake);
	}
	return written;
}

/* Write a record that is not a sample, or count it as lost. */
bool pmc_sampler_write_other(struct pmc_sampler *sampler, struct pmc_record *record)
{
	bool written = pmc_sampler_write(sampler, record, NULL);

	if (!written)
		pmc_ring_lose(&this_cpu_ptr(sampler->cpus)->writer, PMC_LOSS_OTHERS, 1);
	return written;
}

/*
 * The id of a thread or of its process, for a record. Only a set of CPUs meets outsiders, so only a
 * caller with CAP_PERFMON learns their numbers. A task that has been reaped has no id anywhere.
 */
pid_t pmc_sampler_id(const struct pmc_sampler *sampler, struct task_struct *task,
		     enum pid_type type)
{
	pid_t id = __task_pid_nr_ns(task, type, sampler->pid_ns);

	if (id || !sampler->outsiders || is_idle_task(task) || !pid_alive(task))
		return id;
	return PMC_FIRST_OUTSIDER + (type == PIDTYPE_PID ? task->pid : task->tgid);
}

static struct pmc_record process_record(const struct pmc_sampler *sampler, u16 tag, u16 size,
					struct task_struct *task)
{
	return (struct pmc_record) {
		.tag = tag,
		.size = size,
		.time = ktime_get_mono_fast_ns(),
		.pid = pmc_sampler_id(sampler, task, PIDTYPE_TGID),
	};
}

void pmc_sampler_record_fork(struct pmc_sampler *sampler, struct task_struct *child)
{
	struct pmc_record_fork record = {
		.head = process_record(sampler, PMC_TAG_FORK, sizeof(record), child),
		.parent = pmc_sampler_id(sampler, current, PIDTYPE_TGID),
	};

	pmc_sampler_write_other(sampler, &record.head);
}

void pmc_sampler_record_exec(struct pmc_sampler *sampler)
{
	struct pmc_record record = process_record(sampler, PMC_TAG_EXEC, sizeof(record), current);

	pmc_sampler_write_other(sampler, &record);
}
