/* SPDX-License-Identifier: GPL-2.0-only */
/* The CPU under test: one of the test machine's profiles, or silicon. */
#ifndef PMC_SUPPORT_PROFILE_H
#define PMC_SUPPORT_PROFILE_H

#include <stdbool.h>
#include <stdint.h>

/* The test machine's profile, or NULL on silicon. */
const char *profile_name(void);
bool is_profile(const char *name);
bool is_emulated(void);
bool is_intel(void);
bool is_hybrid(void);

/* The debug kernel is slow, and KASAN holds freed memory back, so kmemleak finds leaks there. */
bool is_debug_kernel(void);

/*
 * How far a count may exceed the known @count. The emulator is exact. Silicon
 * adds about one for each interrupt, fault and system call, and is allowed 0.1%
 * and 200. Zero must be zero everywhere.
 */
uint64_t tolerance(uint64_t count);

/* Whether @seen is the known @count, within that tolerance. */
bool is_count(uint64_t count, uint64_t seen);

#endif /* PMC_SUPPORT_PROFILE_H */
