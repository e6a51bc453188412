/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_SHIM_BUILD_BUG_H
#define PMC_SHIM_BUILD_BUG_H

#include <assert.h>

#endif /* PMC_SHIM_BUILD_BUG_H */
