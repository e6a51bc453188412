// SPDX-License-Identifier: GPL-2.0-only
#include "usercopy.h"

int pmc_user_array_get(struct pmc_user_array *array, void *elements, size_t size,
		       unsigned int count)
{
	const char __user *from = array->next;
	int err = 0;

	array->next += (size_t)count * array->stride;
	if (likely(array->stride == size))
		return copy_from_user(elements, from, count * size) ? -EFAULT : 0;

	for (; count && !err; count--, elements += size, from += array->stride)
		err = copy_struct_from_user(elements, size, from, array->stride);
	return err;
}

int pmc_user_array_put(struct pmc_user_array *array, const void *elements, size_t size,
		       unsigned int count)
{
	char __user *to = array->next;

	array->next += (size_t)count * array->stride;
	if (likely(array->stride == size))
		return copy_to_user(to, elements, count * size) ? -EFAULT : 0;

	for (; count; count--, elements += size, to += array->stride)
		if (copy_to_user(to, elements, size) || clear_user(to + size, array->stride - size))
			return -EFAULT;
	return 0;
}
