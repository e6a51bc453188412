/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_SHIM_KERNEL_H
#define PMC_SHIM_KERNEL_H

#include_next <linux/kernel.h>
#include <stddef.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define min(a, b)		({ __auto_type a_ = (a); __auto_type b_ = (b); a_ < b_ ? a_ : b_; })

#endif /* PMC_SHIM_KERNEL_H */
