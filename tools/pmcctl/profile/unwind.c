// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "profile/cfi.h"
#include "profile/history.h"
#include "profile/profile.h"
#include "profile/unwind.h"

/* What a program's entry code pushes before its first call, with the alignment. */
#define ENTRY_FRAME_SIZE	32

struct walk {
	struct moment moment;
	const struct mapping *mapping;	/* of the last address; the next is often in it too */
	const struct pmc_record_snapshot *snapshot;
	struct pmc_record_sample *sample;
	struct registers registers;
	bool interrupted;		/* the instruction pointer is no return address */
	bool guessed;			/* some frame had no rule */
};

static const struct cfi_rule *rule_at(struct walk *walk, uint64_t address)
{
	const struct mapping *mapping = walk->mapping;

	if (!mapping || address - mapping->start >= mapping->length) {
		mapping = mapping_in_doubt(walk->moment, address) ? NULL :
			  mapping_at(walk->moment, address) ?: mapping_near(walk->moment, address);
		walk->mapping = mapping;
	}
	if (!mapping)
		return NULL;
	return cfi_rule_at(mapping->binary, address - mapping->start + mapping->offset);
}

/* A call, or a system call, may be the last instruction of its function. */
static const struct cfi_rule *present_rule(struct walk *walk)
{
	uint64_t address = walk->registers.at[PMC_REGISTER_IP];
	const struct cfi_rule *rule = rule_at(walk, address - !walk->interrupted);

	if (!rule && walk->interrupted && walk->sample->head.flags & PMC_RECORD_KERNEL)
		rule = rule_at(walk, address - 1);
	return rule;
}

static bool is_in_snapshot(const struct walk *walk, uint64_t address)
{
	return address >= walk->snapshot->head.site && address < snapshot_end(walk->snapshot);
}

static bool is_cut(const struct walk *walk)
{
	return walk->snapshot->head.flags & PMC_RECORD_CUT;
}

/* The dynamic loader's entry code has no table, but nothing is left above its frame. */
static bool is_at_top(const struct walk *walk)
{
	return !is_cut(walk) && snapshot_end(walk->snapshot) -
	       walk->registers.at[PMC_REGISTER_SP] <= ENTRY_FRAME_SIZE;
}

static unsigned int why_out_of_reach(const struct walk *walk, uint64_t stack_pointer)
{
	if (walk->interrupted && !is_in_snapshot(walk, stack_pointer) &&
	    stack_pointer != walk->snapshot->registers[PMC_REGISTER_SP])
		return PMC_CHAIN_OTHER_STACK;
	return is_cut(walk) ? PMC_CHAIN_TOO_DEEP : PMC_CHAIN_BROKEN;
}

/* Moves to the caller and returns 0, or returns why the chain is broken. */
static unsigned int step(struct walk *walk, const struct cfi_rule *rule)
{
	const uint64_t *registers = walk->registers.at;
	uint64_t before = registers[PMC_REGISTER_SP], address;
	enum cfi_result result = cfi_apply(rule, walk->snapshot, &walk->registers);

	if (result == CFI_OUT_OF_REACH)
		return why_out_of_reach(walk, before);
	address = registers[PMC_REGISTER_IP];
	if (result || !address || is_kernel_address(address) || is_in_snapshot(walk, address) ||
	    (registers[PMC_REGISTER_SP] < before && !rule->signal_frame))
		return PMC_CHAIN_BROKEN;
	walk->interrupted = rule->signal_frame;
	return 0;
}

/* Generated code has no table, and usually keeps a frame pointer. */
static unsigned int guess(struct walk *walk)
{
	const uint64_t *registers = walk->registers.at;
	uint64_t frame = registers[PMC_REGISTER_BP];

	if (frame % sizeof(frame) || frame < registers[PMC_REGISTER_SP] ||
	    !is_in_snapshot(walk, frame) || step(walk, &cfi_frame_pointer_rule))
		return PMC_CHAIN_NO_TABLE;
	walk->guessed = true;
	return 0;
}

/* Readers look up the byte before a caller, so 1 is added to an address that follows no call. */
static bool append(struct walk *walk, const struct cfi_rule *rule)
{
	struct pmc_record_sample *sample = walk->sample;

	if (sample->head.size == PMC_MAX_RECORD_SIZE) {
		sample->head.flags |= PMC_RECORD_CUT;
		return false;
	}
	sample->callers[sample_depth(sample)] = walk->registers.at[PMC_REGISTER_IP] +
						(walk->interrupted || (rule && rule->signal_frame));
	sample->head.size += sizeof(*sample->callers);
	return true;
}

static unsigned int add_callers(struct walk *walk)
{
	const struct cfi_rule *rule = present_rule(walk);

	while (!(rule ? rule->outermost : is_at_top(walk))) {
		unsigned int broken = rule ? step(walk, rule) : guess(walk);

		if (broken)
			return broken;
		rule = present_rule(walk);
		if (!append(walk, rule))
			return PMC_CHAIN_BROKEN;
	}
	return walk->guessed ? PMC_CHAIN_FOLLOWED : PMC_CHAIN_WHOLE;
}

const struct pmc_record_sample *unwind(const struct pmc_record_sample *sample,
				       const struct pmc_record_snapshot *snapshot)
{
	static uint64_t cells[PMC_MAX_RECORD_SIZE / sizeof(uint64_t)];
	struct walk walk = {
		.moment = moment_of(&sample->head),
		.snapshot = snapshot,
		.sample = memcpy(cells, sample, sample->head.size),
		.interrupted = true,
	};
	unsigned int state;

	memcpy(walk.registers.at, snapshot->registers, sizeof(walk.registers.at));
	/* The kernel's callers come first, and may have been too many. */
	state = sample->head.flags & PMC_RECORD_CUT ? PMC_CHAIN_BROKEN : add_callers(&walk);
	walk.sample->head.flags |= PMC_CHAIN_FLAGS(state);
	return walk.sample;
}

/*
 * A function that keeps no frame pointer hides its caller. Most C libraries keep none, so even
 * a good chain ends at one, the caller of main(), and what follows that is not code.
 */
unsigned int judge_frame_pointers(const struct pmc_record_sample *sample)
{
	struct walk walk = { .moment = moment_of(&sample->head) };
	bool innermost = true, hidden = false;

	if (sample->head.flags & PMC_RECORD_CUT)
		return PMC_CHAIN_TOO_DEEP;
	for (size_t i = 0; i <= sample_depth(sample); i++) {
		uint64_t address = i ? sample->callers[i - 1] : sample->head.site;
		const struct cfi_rule *rule;

		if (!address || is_kernel_address(address))
			continue;
		rule = rule_at(&walk, address - !innermost);
		if (hidden && walk.mapping)
			return PMC_CHAIN_NO_FRAME_POINTER;
		if (rule && rule->outermost)
			return PMC_CHAIN_WHOLE;
		hidden |= rule && !rule->frame_pointer;
		if (hidden && innermost)
			return PMC_CHAIN_NO_FRAME_POINTER;
		innermost = false;
	}
	return innermost ? PMC_CHAIN_UNJUDGED : PMC_CHAIN_FOLLOWED;
}
