/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Copies structs that grow from release to release, so that the caller's size
 * may be above or below the driver's. In all of this, @size is the driver's
 * size, @min_size that of the first release, and @user_size the caller's.
 */
#ifndef PMC_USERCOPY_H
#define PMC_USERCOPY_H

#include <linux/pmc.h>
#include <linux/uaccess.h>

/* An array in user space. Each get or put moves on past the elements that it copied. */
struct pmc_user_array {
	char __user *next;
	u32 user_size;
};

static inline int pmc_check_size(u32 user_size, u32 min_size)
{
	if (unlikely(user_size > PMC_MAX_STRUCT_SIZE))
		return -E2BIG;
	return unlikely(user_size < min_size || user_size % sizeof(u64)) ? -EINVAL : 0;
}

/* Fetch and check the size with which an ioctl's argument starts. */
static inline int pmc_get_user_size(u32 *user_size, const void __user *arg, u32 min_size)
{
	return get_user(*user_size, (const u32 __user *)arg) ?:
	       pmc_check_size(*user_size, min_size);
}

static inline int pmc_user_array_init(struct pmc_user_array *array, u64 address, u32 user_size,
				      u32 min_size)
{
	array->next = u64_to_user_ptr(address);
	array->user_size = user_size;
	return pmc_check_size(user_size, min_size);
}

int pmc_copy_struct_to_user(void __user *to, size_t user_size, const void *from, size_t size);

int pmc_user_array_get(struct pmc_user_array *array, void *elements, size_t size,
		       unsigned int count);
int pmc_user_array_put(struct pmc_user_array *array, const void *elements, size_t size,
		       unsigned int count);

#endif /* PMC_USERCOPY_H */
