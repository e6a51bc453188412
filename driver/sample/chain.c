// SPDX-License-Identifier: GPL-2.0-only
/* Call chains, gathered in the NMI. */
#include <linux/uaccess.h>
#include <asm/unwind.h>

#include "chain.h"

struct frame {
	unsigned long next;
	unsigned long return_address;
};

static bool append(struct pmc_record_sample *sample, unsigned long address)
{
	unsigned int count = (sample->head.size - sizeof(*sample)) / sizeof(u64);

	if (count == PMC_MAX_CALLERS) {
		sample->head.flags |= PMC_RECORD_CUT;
		return false;
	}

	sample->callers[count] = address;
	sample->head.size += sizeof(u64);
	return true;
}

/* Given registers, the unwinder starts at their caller. */
void pmc_chain_kernel(struct pmc_record_sample *sample, struct pt_regs *regs)
{
	struct unwind_state state;
	unsigned long address;

	for (unwind_start(&state, current, regs, NULL); !unwind_done(&state);
	     unwind_next_frame(&state)) {
		address = unwind_get_return_address(&state);
		if (!address || !append(sample, address))
			break;
	}
}

static bool append_user(struct pmc_record_sample *sample, unsigned long address)
{
	return address && address < TASK_SIZE_MAX && append(sample, address);
}

/* The stack holds whatever the program put there, so frames must rise and stay in user space. */
void pmc_chain_user(struct pmc_record_sample *sample, struct pt_regs *regs, bool with_ip)
{
	unsigned long address = regs->bp;
	struct frame frame;

	if ((with_ip && !append_user(sample, regs->ip)) || !user_64bit_mode(regs))
		return;

	while (!copy_from_user_nmi(&frame, (void __user *)address, sizeof(frame)) &&
	       append_user(sample, frame.return_address) && frame.next > address)
		address = frame.next;
}
