// SPDX-License-Identifier: GPL-2.0-only
/* One context's totals. */
#include <linux/sched/signal.h>
#include <linux/string.h>

#include "context.h"

/* @context is zeroed memory. */
void pmc_context_init(struct pmc_context *context, struct pmc_ledger *ledger)
{
	unsigned int i;

	context->ledger = ledger;
	context->row.cpu = -1;
	context->row.pid = -1;
	context->row.tid = -1;

	for (i = 0; i < ledger->nr_lines; i++) {
		const struct pmc_spec *spec = &ledger->lines[i].spec;
		struct pmc_entry *entry = &context->entries[i];

		memcpy(entry->slots, spec->slots, sizeof(entry->slots));
		entry->subtract = spec->encoding.subtract;
	}
}

/* A child keeps its parent's counters: the contexts that it inherits already fit together. */
void pmc_context_copy(struct pmc_context *child, const struct pmc_context *parent)
{
	struct pmc_ledger *ledger = parent->ledger;
	unsigned int i;

	lockdep_assert_held(&ledger->lock);

	pmc_context_init(child, ledger);
	child->reserved = parent->reserved;
	child->provisional = parent->provisional;
	child->dormant = parent->dormant;
	child->privileged = parent->privileged;
	child->inherit = true;

	/* Slots that rotate change under the parent's lock, and the child picks its own. */
	if (ledger->rotates)
		return;
	for (i = 0; i < ledger->nr_lines; i++)
		memcpy(child->entries[i].slots, parent->entries[i].slots, PMC_MAX_TERMS);
}

/* @counts is indexed by slot. */
void pmc_context_credit(struct pmc_context *context, const u64 *counts)
{
	struct pmc_entry *entry = context->entries;
	const struct pmc_entry *end = entry + context->ledger->nr_lines;
	u64 time = counts[PMC_SLOT_TIME];

	lockdep_assert_held(&context->target->lock);

	context->enabled_ns += time;
	for (; entry < end; entry++) {
		u64 second = counts[entry->slots[1]];

		if (likely(entry->placement == PMC_PLACED))
			entry->tally.count += counts[entry->slots[0]] +
					      (entry->subtract ? -second : second);
		else if (entry->placement == PMC_WAITING)
			entry->tally.waiting_ns += time;
		else
			entry->tally.elsewhere_ns += time;
	}
}

/* Whether some event is going uncounted under the target's plan, or has under an earlier one. */
bool pmc_context_has_gaps(const struct pmc_context *context)
{
	const struct pmc_entry *entry = context->entries;
	const struct pmc_entry *end = entry + context->ledger->nr_lines;

	lockdep_assert_held(&context->target->lock);

	for (; entry < end; entry++)
		if (entry->placement != PMC_PLACED || entry->tally.waiting_ns ||
		    entry->tally.elsewhere_ns)
			return true;
	return false;
}

void pmc_context_zero(struct pmc_context *context)
{
	unsigned int i;

	lockdep_assert_held(&context->target->lock);

	context->enabled_ns = 0;
	for (i = 0; i < context->ledger->nr_lines; i++)
		context->entries[i].tally = (struct pmc_sum) {};
}

/* Name the thread as it is now: an exec can change even its id. */
void pmc_context_identify(const struct pmc_context *context, struct pmc_row *row)
{
	struct pid_namespace *pid_ns = context->ledger->pid_ns;
	struct task_struct *task = context->target->task;

	lockdep_assert_held(&context->ledger->lock);

	if (!task)
		return;

	row->pid = task_tgid_nr_ns(task, pid_ns);
	row->tid = task_pid_nr_ns(task, pid_ns);
	strscpy_pad(row->comm, task->comm, sizeof(row->comm));
}
