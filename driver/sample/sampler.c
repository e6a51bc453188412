// SPDX-License-Identifier: GPL-2.0-only
/* A sampling set's rings: their life, and the way into them. */
#include <linux/ktime.h>
#include <linux/pid_namespace.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "core/plan.h"
#include "core/quota.h"
#include "core/refusal.h"
#include "sampler.h"

static int check_request(const struct pmc_ledger *ledger, struct pmc_sampling *request)
{
	struct pmc_refusal *refusal = &request->refusal;

	if (request->flags & ~PMC_SAMPLE_CALLERS || request->padding ||
	    request->event >= ledger->nr_lines)
		return -EINVAL;
	if (!is_power_of_2(request->ring_size) || request->ring_size < PMC_MIN_RING_SIZE)
		return -EINVAL;
	if (request->ring_size > PMC_MAX_RING_SIZE)
		return pmc_refuse(refusal, PMC_REASON_LIMIT, -E2BIG);
	if (request->period < PMC_MIN_PERIOD || request->period > PMC_MAX_PERIOD)
		return pmc_refuse(refusal, PMC_REASON_BAD_PERIOD, -EINVAL);
	if (ledger->sampler)
		return pmc_refuse(refusal, PMC_REASON_CONFIGURED, -EBADFD);
	if (READ_ONCE(ledger->serials))
		return pmc_refuse(refusal, PMC_REASON_HAS_TARGETS, -EBADFD);
	return 0;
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

/* An event that interrupts is identical to no other, so the set may no longer fit. */
static int make_interrupt(struct pmc_ledger *ledger, unsigned int line, struct pmc_refusal *refusal)
{
	struct pmc_spec *spec = &ledger->lines[line].spec;
	struct pmc_term *term = spec->encoding.terms;
	int misfit;

	if (spec->absent)
		return pmc_refuse_event(refusal, line, spec->absent, -EOPNOTSUPP);
	if (spec->encoding.nr_terms != 1 || term->paired || ledger->rotates)
		return pmc_refuse_event(refusal, line, PMC_REASON_CANNOT_SAMPLE, -EINVAL);
	if (spec->kernel_mode && security_locked_down(LOCKDOWN_PERF))
		return pmc_refuse_event(refusal, line, PMC_REASON_KERNEL_MODE_DENIED, -EACCES);

	set_interrupt(term, true);
	misfit = pmc_plan_alone(ledger);
	if (misfit < 0)
		return 0;

	set_interrupt(term, false);
	return pmc_refuse_event(refusal, misfit, PMC_REASON_TOO_MANY_EVENTS, -ENOSPC);
}

static void free_sampler(struct kref *references)
{
	struct pmc_sampler *sampler = container_of(references, struct pmc_sampler, references);

	vfree(sampler->rings);
	free_percpu(sampler->cpus);
	put_pid_ns(sampler->pid_ns);
	kfree(sampler);
}

/* May sleep. */
void pmc_sampler_put(struct pmc_sampler *sampler)
{
	kref_put(&sampler->references, free_sampler);
}

static size_t rings_size(u32 ring_size)
{
	return (size_t)nr_cpu_ids * (PMC_RING_DATA + ring_size);
}

static size_t charge(size_t rings)
{
	return rings + roundup_pow_of_two(sizeof(struct pmc_sampler)) +
	       nr_cpu_ids * sizeof(struct pmc_sampler_cpu);
}

static struct pmc_sampler *alloc_sampler(struct pmc_ledger *ledger, u32 ring_size,
					 void (*map_work)(struct irq_work *))
{
	struct pmc_sampler *sampler = kzalloc(sizeof(*sampler), GFP_KERNEL_ACCOUNT);
	int cpu;

	if (!sampler)
		return NULL;

	kref_init(&sampler->references);
	RCU_INIT_POINTER(sampler->ledger, ledger);
	sampler->pid_ns = get_pid_ns(ledger->pid_ns);
	sampler->rings_size = rings_size(ring_size);
	sampler->rings = __vmalloc(sampler->rings_size, GFP_KERNEL_ACCOUNT | __GFP_ZERO);
	sampler->cpus = alloc_percpu_gfp(struct pmc_sampler_cpu, GFP_KERNEL_ACCOUNT);
	if (!sampler->rings || !sampler->cpus) {
		pmc_sampler_put(sampler);
		return NULL;
	}

	for_each_possible_cpu(cpu) {
		struct pmc_sampler_cpu *part = per_cpu_ptr(sampler->cpus, cpu);

		part->sampler = sampler;
		part->writer.ring = sampler->rings + (size_t)cpu * (PMC_RING_DATA + ring_size);
		part->writer.size = ring_size;
		part->map_work = IRQ_WORK_INIT_HARD(map_work);
	}
	return sampler;
}

static int create(struct pmc_ledger *ledger, const struct pmc_sampling *request,
		  void (*map_work)(struct irq_work *))
{
	size_t bytes = charge(rings_size(request->ring_size));
	struct pmc_sampler *sampler;

	if (!pmc_quota_charge(ledger->quota, bytes))
		return -EDQUOT;

	sampler = alloc_sampler(ledger, request->ring_size, map_work);
	if (!sampler) {
		pmc_quota_refund(ledger->quota, bytes);
		return -ENOMEM;
	}

	sampler->period = request->period;
	sampler->line = request->event;
	sampler->callers = request->flags & PMC_SAMPLE_CALLERS;
	sampler->kernel_mode = ledger->lines[request->event].spec.kernel_mode;
	ledger->plain = false;
	/* Pairs with pmc_ledger_sampler(). */
	smp_store_release(&ledger->sampler, sampler);
	return 0;
}

/* The caller holds the set's mutex, so the ledger gets no context meanwhile. */
int pmc_sampler_add(struct pmc_ledger *ledger, struct pmc_sampling *request,
		    void (*map_work)(struct irq_work *))
{
	int err = check_request(ledger, request) ?:
		  make_interrupt(ledger, request->event, &request->refusal);

	if (err)
		return err;

	err = create(ledger, request, map_work);
	if (err) {
		set_interrupt(ledger->lines[request->event].spec.encoding.terms, false);
		pmc_plan_alone(ledger);
		return err;
	}

	request->nr_rings = nr_cpu_ids;
	return 0;
}

/* The ledger has no context left. Map requests keep the sampler, but not the ledger. */
void pmc_sampler_close(struct pmc_ledger *ledger)
{
	struct pmc_sampler *sampler = ledger->sampler;
	int cpu;

	RCU_INIT_POINTER(sampler->ledger, NULL);
	synchronize_rcu();
	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu_ptr(sampler->cpus, cpu)->map_work);

	pmc_quota_refund(ledger->quota, charge(sampler->rings_size));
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

/* Returns false if there is no room. */
bool pmc_sampler_write(struct pmc_sampler *sampler, struct pmc_record *record)
{
	struct pmc_ring_writer *writer = &this_cpu_ptr(sampler->cpus)->writer;
	bool written = pmc_ring_write(writer, record);
	struct pmc_ledger *ledger;

	if (pmc_ring_wants_reader(writer)) {
		ledger = rcu_dereference_sched(sampler->ledger);
		if (ledger && wq_has_sleeper(&ledger->wait))
			irq_work_queue(&ledger->wake);
	}
	return written;
}

/* For a record that is not a sample. */
bool pmc_sampler_note(struct pmc_sampler *sampler, struct pmc_record *record)
{
	bool written = pmc_sampler_write(sampler, record);

	if (!written)
		pmc_ring_lose(&this_cpu_ptr(sampler->cpus)->writer, PMC_LOSS_OTHERS, 1);
	return written;
}

static struct pmc_record process_record(const struct pmc_sampler *sampler, u16 tag, u16 size,
					struct task_struct *task)
{
	return (struct pmc_record) {
		.tag = tag,
		.size = size,
		.time = ktime_get_mono_fast_ns(),
		.pid = task_tgid_nr_ns(task, sampler->pid_ns),
	};
}

void pmc_sampler_note_fork(struct pmc_sampler *sampler, struct task_struct *child)
{
	struct pmc_record_fork record = {
		.head = process_record(sampler, PMC_TAG_FORK, sizeof(record), child),
		.parent = task_tgid_nr_ns(current, sampler->pid_ns),
	};

	pmc_sampler_note(sampler, &record.head);
}

void pmc_sampler_note_exec(struct pmc_sampler *sampler)
{
	struct pmc_record record = process_record(sampler, PMC_TAG_EXEC, sizeof(record), current);

	pmc_sampler_note(sampler, &record);
}
