// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turns totals into readings, which are exact or say why they are not, and copies
 * them to user space: for the whole set, or in a row for each target.
 */
#include <linux/bsearch.h>
#include <linux/math64.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "api.h"
#include "core/context.h"
#include "core/page.h"
#include "usercopy.h"

/* The largest reading that put_exact_readings() can fill. */
#define MAX_FAST_READING_SIZE	offsetofend(struct pmc_reading, padding2)

/* Spare room for threads that are born while a snapshot is allocated. */
#define SPARE_CONTEXTS	16

/*
 * One row for each target. Live contexts are copied, in the order of their serials. Exit
 * records stay where they are: only the holder of the set's mutex removes any.
 */
struct snapshot {
	void *contexts;
	u32 nr_contexts;
	u32 nr_dropped;
	u32 nr_exits;
	u64 lost;
};

struct output {
	struct pmc_user_array rows;
	struct pmc_user_array readings;
};

/* The division faults if its quotient overflows, so saturate first. */
static u64 scale(u64 count, u64 whole_ns, u64 running_ns)
{
	if (((__uint128_t)count * whole_ns) >> 64 >= running_ns)
		return PMC_NO_VALUE - 1;
	return mul_u64_u64_div_u64(count, whole_ns, running_ns);
}

/* Scale up for the time rotated out, but not for that on core types which lack the event. */
static noinline void account_for_gaps(struct pmc_reading *reading, const struct pmc_total *total)
{
	u64 whole_ns = reading->enabled_ns - total->elsewhere_ns;

	reading->running_ns = whole_ns - total->waiting_ns;
	if (!reading->running_ns) {
		pmc_reading_mark(reading, PMC_STATUS_NOT_COUNTED,
				 whole_ns ? PMC_REASON_ROTATED : PMC_REASON_OTHER_CORE_TYPE);
		return;
	}

	if (total->waiting_ns) {
		reading->value = scale(reading->counted, whole_ns, reading->running_ns);
		pmc_reading_mark(reading, PMC_STATUS_ESTIMATED, PMC_REASON_ROTATED);
	}
	if (total->elsewhere_ns)
		pmc_reading_mark(reading, PMC_STATUS_PARTIAL, PMC_REASON_OTHER_CORE_TYPE);
}

static void make_reading(struct pmc_reading *reading, const struct pmc_set *set,
			 const struct pmc_set_event *event, const struct pmc_total *total,
			 u64 enabled_ns)
{
	u64 count = max_t(s64, total->count, 0);

	*reading = (struct pmc_reading) {
		.value = count,
		.counted = count,
		.enabled_ns = enabled_ns,
		.running_ns = enabled_ns,
	};

	if (unlikely(total->waiting_ns || total->elsewhere_ns))
		account_for_gaps(reading, total);
	if (unlikely(READ_ONCE(set->invalid)) && event->encoding.nr_terms)
		pmc_reading_mark(reading, PMC_STATUS_INVALID, PMC_REASON_FOREIGN_WRITE);
	if (unlikely(event->absent)) {
		reading->running_ns = 0;
		pmc_reading_mark(reading, PMC_STATUS_NOT_SUPPORTED, event->absent);
	}
}

static noinline void mark_all(struct pmc_reading *readings, unsigned int count, u32 status,
			      u32 reason)
{
	while (count--)
		pmc_reading_mark(readings++, status, reason);
}

/* Fill in @readings with the totals over all targets. @subscriber may be NULL. */
int pmc_fill_readings(struct pmc_set *set, struct pmc_subscriber *subscriber,
		      struct pmc_reading *readings)
{
	const struct pmc_set_event *event = set->events, *end = event + set->nr_events;
	struct pmc_reading *reading = readings;
	u32 incomplete;

	if (mutex_lock_killable(&set->read_mutex))
		return -EINTR;

	pmc_set_read(set);
	for (; event < end; event++, reading++)
		make_reading(reading, set, event, &event->total, set->total_ns);

	incomplete = READ_ONCE(set->incomplete);
	if (unlikely(incomplete))
		mark_all(readings, set->nr_events, PMC_STATUS_INCOMPLETE, incomplete);
	if (unlikely(!READ_ONCE(set->serials)))
		mark_all(readings, set->nr_events, PMC_STATUS_NOT_COUNTED, PMC_REASON_NO_TARGET);
	if (subscriber)
		pmc_subscriber_read(subscriber, readings);
	mutex_unlock(&set->read_mutex);
	return 0;
}

static noinline int put_readings(struct pmc_file *file, void __user *readings, u32 reading_size)
{
	struct pmc_user_array to = { .next = readings, .user_size = reading_size };
	struct pmc_set *set = file->set;
	int err;

	if (mutex_lock_killable(&set->mutex))
		return -EINTR;

	err = pmc_fill_readings(set, file->subscriber, set->readings) ?:
	      pmc_user_array_put(&to, set->readings, sizeof(*set->readings), set->nr_events);
	mutex_unlock(&set->mutex);
	return err;
}

/*
 * An exact reading is zero from its status on. The last store clears its final 8
 * bytes: the marks, or for the first release's size the word that is zero already.
 */
static int put_exact_readings(void __user *to, size_t reading_size, const struct pmc_set *set)
{
	const struct pmc_set_event *event = set->events, *end = event + set->nr_events;
	u64 enabled_ns = set->fast_ns;

	if (!user_write_access_begin(to, set->nr_events * reading_size))
		return -EFAULT;
	do {
		struct pmc_reading __user *reading = to;
		u64 count = event->fast_count;

		unsafe_put_user(count, &reading->value, fault);
		unsafe_put_user(count, &reading->counted, fault);
		unsafe_put_user(enabled_ns, &reading->enabled_ns, fault);
		unsafe_put_user(enabled_ns, &reading->running_ns, fault);
		unsafe_put_user(0, (u64 __user *)&reading->status, fault);
		unsafe_put_user(0, (u64 __user *)&reading->app_kind, fault);
		to += reading_size;
		unsafe_put_user(0, (u64 __user *)to - 1, fault);
	} while (++event < end);
	user_write_access_end();
	return 0;

fault:
	user_write_access_end();
	return -EFAULT;
}

long pmc_read_totals(struct pmc_file *file, const void __user *arg)
{
	struct pmc_set *set = pmc_file_set(file);
	struct pmc_totals totals;
	void __user *readings;
	u32 user_size;
	int err;

	err = pmc_get_user_size(&user_size, arg, PMC_TOTALS_SIZE_VER0) ?:
	      copy_struct_from_user(&totals, sizeof(totals), arg, user_size) ?:
	      pmc_check_size(totals.reading_size, PMC_READING_SIZE_VER0);
	if (unlikely(err || totals.flags))
		return err ?: -EINVAL;
	if (unlikely(!set))
		return -EBADFD;
	if (unlikely(totals.nr_readings < set->nr_events))
		return -ENOSPC;

	readings = u64_to_user_ptr(totals.readings);
	if (totals.reading_size > MAX_FAST_READING_SIZE || pmc_page_awaits_grant(set) ||
	    !pmc_fast_read(set))
		return put_readings(file, readings, totals.reading_size);
	return put_exact_readings(readings, totals.reading_size, set);
}

static struct pmc_context *copy_at(const struct pmc_set *set, const struct snapshot *snapshot,
				   u32 index)
{
	return snapshot->contexts + index * pmc_context_size(set);
}

static void copy_context(struct pmc_context *context, struct snapshot *snapshot)
{
	struct pmc_context *copy = copy_at(context->set, snapshot, snapshot->nr_contexts);
	struct pmc_target *target = context->target;

	raw_spin_lock_irq(&target->lock);
	if (target->dozing && context->generation != context->set->generation)
		pmc_target_sync(target);
	memcpy(copy, context, pmc_context_size(context->set));
	raw_spin_unlock_irq(&target->lock);

	if (!copy->dormant) {
		pmc_context_identify(context, &copy->row);
		snapshot->nr_contexts++;
	}
}

/* The oldest come first, so any for which there is no @room were born during the call. */
static void copy_contexts(struct pmc_set *set, struct snapshot *snapshot, u32 room)
{
	struct list_head *node;

	pmc_set_lock_all(set);
	pmc_set_sync(set);
	for (node = pmc_walk_first(set, &set->contexts); node && snapshot->nr_contexts < room;
	     node = pmc_walk_next(set, &set->contexts))
		copy_context(list_entry(node, struct pmc_context, set_node), snapshot);
	snapshot->nr_exits = set->nr_exits;
	snapshot->lost = set->lost_exits;
	pmc_set_unlock_all(set);
}

static int compare_serials(const void *first, const void *second)
{
	const struct pmc_context *a = first, *b = second;

	return (a->row.serial > b->row.serial) - (a->row.serial < b->row.serial);
}

/*
 * A thread may have exited since it was copied, and its record then takes the copy's place.
 * No lock is needed: an exit changes only the last record's link, which is not followed.
 */
static void drop_copies_of_exits(struct pmc_set *set, struct snapshot *snapshot)
{
	const struct list_head *node = &set->exits;
	struct pmc_context *copy;
	u32 i;

	for (i = 0; i < snapshot->nr_exits; i++) {
		node = node->next;
		copy = bsearch(list_entry(node, struct pmc_context, set_node), snapshot->contexts,
			       snapshot->nr_contexts, pmc_context_size(set), compare_serials);
		if (copy) {
			copy->target = NULL;
			snapshot->nr_dropped++;
		}
		cond_resched();
	}
}

static int take_snapshot(struct pmc_set *set, struct snapshot *snapshot)
{
	u32 room = READ_ONCE(set->nr_contexts);

	room += room / 8 + SPARE_CONTEXTS;
	snapshot->contexts = kvmalloc_array(room, pmc_context_size(set),
					    GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!snapshot->contexts)
		return -ENOMEM;

	copy_contexts(set, snapshot, room);
	drop_copies_of_exits(set, snapshot);
	return 0;
}

static int put_row(struct pmc_set *set, const struct pmc_context *context, struct output *output)
{
	unsigned int i;

	for (i = 0; i < set->nr_events; i++) {
		const struct pmc_set_event *event = &set->events[i];
		struct pmc_reading *reading = &set->readings[i];

		make_reading(reading, set, event, &context->entries[i].total, context->enabled_ns);
		if (context->incomplete)
			pmc_reading_mark(reading, PMC_STATUS_INCOMPLETE, context->incomplete);
		if (event->kind == PMC_KIND_APP)
			pmc_reading_mark(reading, PMC_STATUS_NOT_COUNTED, PMC_REASON_PER_PROCESS);
	}

	cond_resched();
	return pmc_user_array_put(&output->rows, &context->row, sizeof(context->row), 1) ?:
	       pmc_user_array_put(&output->readings, set->readings, sizeof(*set->readings),
				  set->nr_events);
}

static int put_rows(struct pmc_set *set, const struct snapshot *snapshot, struct output *output)
{
	const struct list_head *node = &set->exits;
	int err = 0;
	u32 i;

	for (i = 0; i < snapshot->nr_exits && !err; i++) {
		node = node->next;
		err = put_row(set, list_entry(node, struct pmc_context, set_node), output);
	}
	for (i = 0; i < snapshot->nr_contexts && !err; i++)
		if (copy_at(set, snapshot, i)->target)
			err = put_row(set, copy_at(set, snapshot, i), output);
	return err;
}

int pmc_read_rows(struct pmc_set *set, struct pmc_rows *request)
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
	      take_snapshot(set, &snapshot);
	if (err)
		return err;

	request->nr_rows = snapshot.nr_exits + snapshot.nr_contexts - snapshot.nr_dropped;
	request->lost = snapshot.lost;
	err = request->nr_rows > room ? -ENOSPC : put_rows(set, &snapshot, &output);
	if (!err && request->flags & PMC_ROWS_CONSUME)
		pmc_set_drop_exits(set, snapshot.nr_exits);

	kvfree(snapshot.contexts);
	return err;
}
