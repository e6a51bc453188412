/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * QEMU drops a page's translations just before a store to it, so a parallel CPU can translate the
 * old bytes in between and keep them. Linux patches its text through an int3, and would then trap
 * on that one for ever. Silicon sees the new instruction once it has been serialised.
 */
#include "exec/cpu_ldst.h"
#include "exec/tb-flush.h"

#define INT3_OPCODE	0xcc

static void retry_if_stale_int3(CPUX86State *env, int vector, int length)
{
	if (vector != EXCP03_INT3 || length != 1 || env->hflags & HF_CPL_MASK ||
	    cpu_ldub_data(env, env->segs[R_CS].base + env->eip) == INT3_OPCODE)
		return;

	tb_flush(env_cpu(env));
	cpu_loop_exit(env_cpu(env));
}
