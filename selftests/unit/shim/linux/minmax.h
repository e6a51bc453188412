/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_SHIM_MINMAX_H
#define PMC_SHIM_MINMAX_H

#include <linux/kernel.h>

#endif /* PMC_SHIM_MINMAX_H */
