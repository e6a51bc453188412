// SPDX-License-Identifier: GPL-2.0-only
/* loop TURNS: run the known loop. With 0 turns it spins until it is killed. */
#include "asm.h"

asm(ENTRY(1)
	ARGUMENT(1, 12)
	LOOP_AND_EXIT("%r12"));
