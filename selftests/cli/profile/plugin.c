// SPDX-License-Identifier: GPL-2.0-only
/* Built twice, into libraries that differ only in one name, so one can take the other's place. */
#include "spin.h"

void plugin_run(unsigned long turns);
void plugin_call(void (*work)(void));

static __attribute__((noipa)) void NAME(unsigned long turns)
{
	SPIN(turns);
}

void plugin_run(unsigned long turns)
{
	NAME(turns);
}

void plugin_call(void (*work)(void))
{
	work();
}
