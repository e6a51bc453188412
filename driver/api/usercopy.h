/* SPDX-License-Identifier: GPL-2.0-only */
/* Structs that grow: the caller's may be longer than the driver's. */
#ifndef PMC_USERCOPY_H
#define PMC_USERCOPY_H

#include <linux/pmc.h>
#include <linux/uaccess.h>

/* An array in user space, consumed from its front. */
struct pmc_user_array {
	char __user *next;
	u32 stride;
};

/* No struct has grown yet, so the driver's size is also the least. */
static inline int pmc_check_size(u32 theirs, size_t ours)
{
	if (likely(theirs == ours))
		return 0;
	if (theirs > PMC_MAX_STRUCT_SIZE)
		return -E2BIG;
	return theirs < ours || theirs % sizeof(u64) ? -EINVAL : 0;
}

static inline int pmc_user_array_init(struct pmc_user_array *array, u64 address, u32 stride,
				      size_t ours)
{
	array->next = u64_to_user_ptr(address);
	array->stride = stride;
	return pmc_check_size(stride, ours);
}

int pmc_user_array_get(struct pmc_user_array *array, void *elements, size_t size,
		       unsigned int count);
int pmc_user_array_put(struct pmc_user_array *array, const void *elements, size_t size,
		       unsigned int count);

#endif /* PMC_USERCOPY_H */
