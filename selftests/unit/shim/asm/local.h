/* SPDX-License-Identifier: GPL-2.0-only */
/* Enough for one thread, which no NMI interrupts. */
#ifndef PMC_SHIM_LOCAL_H
#define PMC_SHIM_LOCAL_H

#define local_t				long
#define local_read(local)		((u64)*(local))
#define local_add(amount, local)	(*(local) += (amount))
#define local_cmpxchg(local, old, new)	((u64)__sync_val_compare_and_swap(local, old, new))

#define READ_ONCE(place)		(place)
#define WRITE_ONCE(place, value)	((place) = (value))
/* With one thread there is nothing to order. */
#define smp_load_acquire(address)	(*(address))
/* Likewise. */
#define smp_store_release(address, to)	(*(address) = (to))
#define barrier()			((void)0)
#define unlikely(condition)		(condition)

#endif /* PMC_SHIM_LOCAL_H */
