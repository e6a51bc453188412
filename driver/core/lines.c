// SPDX-License-Identifier: GPL-2.0-only
/* Turns a set's events into a ledger's lines and groups. */
#include "lines.h"
#include "plan.h"
#include "refusal.h"

static bool group_seen(const struct pmc_event *events, unsigned int count, u32 group)
{
	while (count--)
		if (events[count].group == group)
			return true;
	return false;
}

static int find_groups(struct pmc_ledger *ledger, const struct pmc_event *events,
		       struct pmc_refusal *refusal)
{
	unsigned int first, end;

	for (first = 0; first < ledger->nr_lines; first = end) {
		u32 group = events[first].group;
		bool hardware = false;

		if (group && group_seen(events, first, group))
			return pmc_refuse_event(refusal, first, PMC_REASON_BAD_GROUP, -EINVAL);

		end = first;
		do {
			hardware |= ledger->lines[end++].spec.encoding.nr_terms > 0;
		} while (group && end < ledger->nr_lines && events[end].group == group);

		if (hardware)
			ledger->groups[ledger->nr_groups++] = (struct pmc_group) { first, end };
	}
	return 0;
}

/* A wrong request is reported before an absent event, and that before a lack of room. */
int pmc_lines_compile(struct pmc_ledger *ledger, const struct pmc_event *events, bool allow_absent,
		      struct pmc_refusal *refusal)
{
	int i, err;

	ledger->plain = !ledger->rotates;
	for (i = 0; i < ledger->nr_lines; i++) {
		u32 reason = pmc_spec_init(&ledger->lines[i].spec, &events[i], ledger->on_cpus);

		if (reason)
			return pmc_refuse_event(refusal, i, reason, -EINVAL);
		ledger->plain &= ledger->lines[i].spec.encoding.nr_terms == 1;
	}

	err = find_groups(ledger, events, refusal);
	if (err)
		return err;

	for (i = 0; i < ledger->nr_lines && !allow_absent; i++) {
		u32 reason = ledger->lines[i].spec.absent;

		if (reason)
			return pmc_refuse_event(refusal, i, reason, -EOPNOTSUPP);
	}

	i = pmc_plan_alone(ledger);
	return i < 0 ? 0 : pmc_refuse_event(refusal, i, PMC_REASON_TOO_MANY_EVENTS, -ENOSPC);
}
