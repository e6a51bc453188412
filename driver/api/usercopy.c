// SPDX-License-Identifier: GPL-2.0-only
#include "usercopy.h"

/* The counterpart of copy_struct_from_user(): cut the struct short, or zero the excess. */
int pmc_copy_struct_to_user(void __user *to, size_t user_size, const void *from, size_t size)
{
	if (copy_to_user(to, from, min(size, user_size)))
		return -EFAULT;
	return user_size > size && clear_user(to + size, user_size - size) ? -EFAULT : 0;
}

/* Elements of the driver's own size lie back to back, so one copy takes them all. */
static void merge_elements(size_t *size, size_t *user_size, unsigned int *count)
{
	if (*user_size == *size && *count) {
		*size *= *count;
		*user_size = *size;
		*count = 1;
	}
}

int pmc_user_array_get(struct pmc_user_array *array, void *elements, size_t size,
		       unsigned int count)
{
	size_t user_size = array->user_size;
	int err = 0;

	merge_elements(&size, &user_size, &count);
	for (; count && !err; count--, elements += size, array->next += user_size)
		err = copy_struct_from_user(elements, size, array->next, user_size);
	return err;
}

int pmc_user_array_put(struct pmc_user_array *array, const void *elements, size_t size,
		       unsigned int count)
{
	size_t user_size = array->user_size;
	int err = 0;

	merge_elements(&size, &user_size, &count);
	for (; count && !err; count--, elements += size, array->next += user_size)
		err = pmc_copy_struct_to_user(array->next, user_size, elements, size);
	return err;
}
