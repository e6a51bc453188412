/* SPDX-License-Identifier: GPL-2.0-only */
/* Enough for one thread. The test's maybe_nmi() can interrupt it after each read of a local_t. */
#ifndef PMC_SHIM_LOCAL_H
#define PMC_SHIM_LOCAL_H

static u64 maybe_nmi(u64 value);

#define local_t				long
#define local_read(local)		maybe_nmi(*(local))
#define local_add(amount, local)	(*(local) += (amount))
#define local_cmpxchg(local, old, new)	((u64)__sync_val_compare_and_swap(local, old, new))
#define cmpxchg_local(place, old, new)	__sync_val_compare_and_swap(place, old, new)

#define READ_ONCE(place)		(place)
#define WRITE_ONCE(place, value)	((place) = (value))
/* With one thread there is nothing to order. */
#define smp_load_acquire(address)	(*(address))
#define barrier()			((void)0)
#define unlikely(condition)		(condition)

#endif /* PMC_SHIM_LOCAL_H */
