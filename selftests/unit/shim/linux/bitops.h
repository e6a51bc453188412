/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_SHIM_BITOPS_H
#define PMC_SHIM_BITOPS_H

#define __ffs(word)	((unsigned int)__builtin_ctzl(word))
#define __fls(word)	(63U - __builtin_clzl(word))
#define hweight32(word)	__builtin_popcount(word)

#endif /* PMC_SHIM_BITOPS_H */
