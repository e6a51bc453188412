// SPDX-License-Identifier: GPL-2.0-only
/* Hands a set's totals to user space target by target. */
#include <linux/slab.h>

#include "core/ledger.h"
#include "core/reading.h"
#include "rows.h"
#include "usercopy.h"

/* Spare room for threads that are born while a snapshot is allocated. */
#define SPARE_CONTEXTS	16

/*
 * The rows at one instant. Live contexts are copied. Exit records stay where
 * they are: only the holder of the set's mutex removes any.
 */
struct snapshot {
	void *contexts;
	u32 nr_contexts;
	u32 nr_exits;
	u64 lost;
};

struct output {
	struct pmc_user_array rows;
	struct pmc_user_array readings;
};

static void copy_contexts(struct pmc_ledger *ledger, struct snapshot *snapshot)
{
	size_t size = pmc_context_size(ledger);
	const struct pmc_context *context;

	pmc_ledger_sync(ledger);
	list_for_each_entry(context, &ledger->contexts, ledger_node) {
		struct pmc_context *copy = snapshot->contexts + snapshot->nr_contexts * size;

		raw_spin_lock_irq(&context->target->lock);
		memcpy(copy, context, size);
		raw_spin_unlock_irq(&context->target->lock);

		if (!copy->dormant) {
			pmc_context_identify(context, &copy->row);
			snapshot->nr_contexts++;
		}
	}
	snapshot->nr_exits = ledger->nr_exits;
	snapshot->lost = ledger->lost_exits;
}

static int take_snapshot(struct pmc_ledger *ledger, struct snapshot *snapshot)
{
	bool fits;

	do {
		u32 room = READ_ONCE(ledger->nr_contexts);

		room += room / 8 + SPARE_CONTEXTS;
		kvfree(snapshot->contexts);
		snapshot->contexts = kvmalloc_array(room, pmc_context_size(ledger),
						    GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
		if (!snapshot->contexts)
			return -ENOMEM;

		pmc_ledger_lock(ledger);
		fits = ledger->nr_contexts <= room;
		if (fits)
			copy_contexts(ledger, snapshot);
		pmc_ledger_unlock(ledger);
	} while (!fits);
	return 0;
}

static int put_row(struct pmc_set *set, const struct pmc_context *context, struct output *output)
{
	const struct pmc_ledger *ledger = set->ledger;
	unsigned int i;

	for (i = 0; i < ledger->nr_lines; i++) {
		const struct pmc_spec *spec = &ledger->lines[i].spec;
		struct pmc_reading *reading = &set->readings[i];

		pmc_reading_make(reading, ledger, spec, &context->entries[i].tally,
				 context->enabled_ns);
		if (context->incomplete)
			pmc_reading_mark(reading, PMC_STATUS_INCOMPLETE, context->incomplete);
		if (spec->kind == PMC_KIND_APP)
			pmc_reading_mark(reading, PMC_STATUS_NOT_COUNTED, PMC_REASON_PER_PROCESS);
	}

	cond_resched();
	return pmc_user_array_put(&output->rows, &context->row, sizeof(context->row), 1) ?:
	       pmc_user_array_put(&output->readings, set->readings, sizeof(*set->readings),
				  ledger->nr_lines);
}

static int put_rows(struct pmc_set *set, const struct snapshot *snapshot, struct output *output)
{
	const struct list_head *node = &set->ledger->exits;
	int err = 0;
	u32 i;

	/* An exit changes only the link after the last record, which this never follows. */
	for (i = 0; i < snapshot->nr_exits && !err; i++) {
		node = node->next;
		err = put_row(set, list_entry(node, struct pmc_context, ledger_node), output);
	}
	for (i = 0; i < snapshot->nr_contexts && !err; i++)
		err = put_row(set, snapshot->contexts + i * pmc_context_size(set->ledger), output);
	return err;
}

int pmc_rows_read(struct pmc_set *set, struct pmc_rows *request)
{
	struct snapshot snapshot = {};
	struct output output;
	u32 room = request->nr_rows;
	int err;

	lockdep_assert_held(&set->mutex);
	if (request->flags & ~PMC_ROWS_CONSUME || request->padding)
		return -EINVAL;

	err = pmc_user_array_init(&output.rows, request->rows, request->row_size,
				  PMC_ROW_SIZE_VER0) ?:
	      pmc_user_array_init(&output.readings, request->readings, request->reading_size,
				  PMC_READING_SIZE_VER0) ?:
	      take_snapshot(set->ledger, &snapshot);
	if (err)
		return err;

	request->nr_rows = snapshot.nr_exits + snapshot.nr_contexts;
	request->lost = snapshot.lost;
	err = request->nr_rows > room ? -ENOSPC : put_rows(set, &snapshot, &output);
	if (!err && request->flags & PMC_ROWS_CONSUME)
		pmc_ledger_drop_exits(set->ledger, snapshot.nr_exits);

	kvfree(snapshot.contexts);
	return err;
}
