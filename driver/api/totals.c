// SPDX-License-Identifier: GPL-2.0-only
/* Hands a set's totals to user space. */
#include "core/solo.h"
#include "totals.h"
#include "usercopy.h"

static noinline int read_set(struct pmc_set *set, void __user *readings, u32 stride)
{
	struct pmc_user_array to = { .next = readings, .user_size = stride };
	int err;

	if (mutex_lock_killable(&set->mutex))
		return -EINTR;

	pmc_set_read(set);
	err = pmc_user_array_put(&to, set->readings, sizeof(*set->readings), set->ledger->nr_lines);
	mutex_unlock(&set->mutex);
	return err;
}

static noinline int serve_unusual(struct pmc_set *set, const struct pmc_totals __user *arg)
{
	struct pmc_totals totals;
	u32 size;
	int err;

	err = get_user(size, &arg->size) ?:
	      pmc_check_size(size, PMC_TOTALS_SIZE_VER0) ?:
	      copy_struct_from_user(&totals, sizeof(totals), arg, size) ?:
	      pmc_check_size(totals.reading_size, PMC_READING_SIZE_VER0);
	if (err || totals.flags)
		return err ?: -EINVAL;
	if (!set)
		return -EBADFD;
	if (totals.nr_readings < set->ledger->nr_lines)
		return -ENOSPC;
	return read_set(set, u64_to_user_ptr(totals.readings), totals.reading_size);
}

/* Where the readings go, if the request is sound and has today's sizes; else NULL. */
static struct pmc_reading __user *usual_destination(const struct pmc_totals __user *arg,
						    unsigned int count)
{
	struct pmc_totals totals;

	if (!user_read_access_begin(arg, sizeof(*arg)))
		return NULL;
	unsafe_get_user(totals.size, &arg->size, fault);
	unsafe_get_user(totals.flags, &arg->flags, fault);
	unsafe_get_user(totals.readings, &arg->readings, fault);
	unsafe_get_user(totals.nr_readings, &arg->nr_readings, fault);
	unsafe_get_user(totals.reading_size, &arg->reading_size, fault);
	user_read_access_end();

	if (totals.size != sizeof(totals) || totals.flags || totals.nr_readings < count ||
	    totals.reading_size != sizeof(struct pmc_reading))
		return NULL;
	return u64_to_user_ptr(totals.readings);

fault:
	user_read_access_end();
	return NULL;
}

static int put_solo(struct pmc_reading __user *to, const struct pmc_ledger *ledger)
{
	const struct pmc_line *line = ledger->lines;
	const struct pmc_line *end = line + ledger->nr_lines;
	u64 enabled_ns = ledger->solo_ns;

	if (!user_write_access_begin(to, ledger->nr_lines * sizeof(*to)))
		return -EFAULT;
	for (; line < end; line++, to++) {
		u64 value = line->solo_count;

		unsafe_put_user(value, &to->value, fault);
		unsafe_put_user(value, &to->counted, fault);
		unsafe_put_user(enabled_ns, &to->enabled_ns, fault);
		unsafe_put_user(enabled_ns, &to->running_ns, fault);
		unsafe_put_user(PMC_STATUS_EXACT, &to->status, fault);
		unsafe_put_user(PMC_REASON_NONE, &to->reason, fault);
		unsafe_put_user(0, &to->app_kind, fault);
		unsafe_put_user(0, &to->padding, fault);
		unsafe_put_user(0, &to->marks, fault);
		unsafe_put_user(0, &to->padding2, fault);
	}
	user_write_access_end();
	return 0;

fault:
	user_write_access_end();
	return -EFAULT;
}

/* @set is NULL if the descriptor has none. */
int pmc_totals_read(struct pmc_set *set, const struct pmc_totals __user *arg)
{
	struct pmc_reading __user *to = set ? usual_destination(arg, set->ledger->nr_lines) : NULL;

	if (unlikely(!to))
		return serve_unusual(set, arg);
	if (pmc_viewer_lacks_grant(&set->viewer) || !pmc_solo_read(set->ledger))
		return read_set(set, to, sizeof(*to));
	return put_solo(to, set->ledger);
}
