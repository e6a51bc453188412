// SPDX-License-Identifier: GPL-2.0-only
/*
 * An unprivileged process that counts a known loop while the workers count, sample and migrate it.
 * The workers wake it for each loop: on a timer, it would take most of a slow machine.
 */
#include <sys/eventfd.h>

#include "../../support/loops.h"
#include "fuzz.h"

/* Returns -1 if the workers' sets or perf are in the way. */
static int try_known_set(void)
{
	int set = open_device();
	int error = try_configure(set, KNOWN_CONFIG(0)).error ?:
		    try_attach(set, PMC_TARGET_THREAD, 0, 0).error;

	if (!error)
		return set;
	expect(error == EBUSY || error == E2BIG, "the bystander was refused with errno %d", error);
	close(set);
	return -1;
}

void wake_bystander(void)
{
	must(eventfd_write(shared->wakeup, 1));
}

static void expect_count(const struct pmc_reading *reading, uint64_t known)
{
	expect(reading->status == PMC_STATUS_EXACT && reading->value == known,
	       "the bystander read %llu for %lu, with status %u and reason %u", reading->value,
	       known, reading->status, reading->reason);
}

static void count_once(int set)
{
	struct pmc_reading readings[2];
	struct pmc_totals totals = totals_request(readings, 2);
	uint64_t turns = 1 + below(500000);

	reset_set(set);
	count_waiting_window(set, shared->wakeup, turns);
	check(!try_ioctl(set, PMC_IOC_READ, &totals));
	expect_count(&readings[0], WAITING_INSTRUCTIONS(turns));
	expect_count(&readings[1], WAITING_BRANCHES(turns));
	tally(shared->windows);
}

/* In every fourth round it often closes its set, so that the driver releases the PMU. */
void run_bystander(int ready)
{
	bool reopens = shared->round % 4 == 3;
	int set;

	use_private_dev();
	become(ALICE, 0);
	set = on_self(open_known_set(0));
	close(ready);

	do {
		if (set < 0) {
			must(eventfd_read(shared->wakeup, &(eventfd_t){ 0 }));
			set = try_known_set();
			continue;
		}
		count_once(set);
		if (reopens && one_in(2)) {
			close(set);
			set = -1;
		}
	} while (!load_acquire(shared->round_over));
}
