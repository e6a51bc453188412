/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A guest CPU that spins on a busy host is often waiting for a sibling that has no core to run on.
 * Like a hypervisor's pause-loop exit, this gives the core up.
 */
#include "exec/translation-block.h"
#include "qemu/timer.h"

#define SPIN_GAP_NS	20000	/* pauses further apart are not one spin */
#define SPIN_LIMIT_NS	50000
#define SPIN_REST_US	100

/* Called for each pause instruction. */
static void rest_if_spinning(CPUState *cs)
{
	static __thread int64_t start, last;
	int64_t now = get_clock();

	if (!(cs->tcg_cflags & CF_PARALLEL))
		return;
	if (now - last > SPIN_GAP_NS)
		start = now;
	if (now - start > SPIN_LIMIT_NS)
		g_usleep(SPIN_REST_US);
	last = get_clock();
}
