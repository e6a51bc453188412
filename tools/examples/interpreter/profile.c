// SPDX-License-Identifier: MIT
/* What the runtime tells a profiler. The machine itself only stores each bytecode's site. */
#include <err.h>

#include "runtime.h"

void announce_method(const struct method *method)
{
	/* Ignore failure: without the module there are no samples to put a site in. */
	pmc_sites_enable();
	if (pmc_name_method(method->number, method->name))
		warnx("%s", pmc_error());
}

static int record_branch(const struct method *method, uint32_t index)
{
	const struct site *site = &method->sites[index];
	struct pmc_record_branch branch = {
		.head = pmc_site_head(PMC_TAG_BRANCH, sizeof(branch), method->number, index),
		.taken = site->jumps,
		.target = method->code[index].operand,
		.not_taken = site->runs - site->jumps,
	};

	return pmc_site_record(&branch.head);
}

static int record_counter(const struct method *method, uint32_t index)
{
	struct pmc_record_counter counter = {
		.head = pmc_site_head(PMC_TAG_COUNTER, sizeof(counter), method->number, index),
		.count = method->sites[index].runs,
	};

	return pmc_site_record(&counter.head);
}

void record_sites(const struct method *method)
{
	for (uint32_t index = 0; index < method->length; index++) {
		enum opcode opcode = method->code[index].opcode;

		if ((opcode == OP_JUMP_IF_LESS && record_branch(method, index)) ||
		    ((opcode == OP_NEW || opcode == OP_HASH) && record_counter(method, index)))
			warnx("%s", pmc_error());
	}
}
