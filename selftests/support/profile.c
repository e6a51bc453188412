// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "profile.h"
#include "set.h"

const char *profile_name(void)
{
	return getenv("PMC_PROFILE");
}

bool is_profile(const char *name)
{
	return is_emulated() && !strcmp(profile_name(), name);
}

bool is_emulated(void)
{
	return profile_name();
}

bool is_intel(void)
{
	return device_info().vendor == PMC_VENDOR_INTEL;
}

bool is_hybrid(void)
{
	return device_info().flags & PMC_INFO_HYBRID;
}

bool is_debug_kernel(void)
{
	return !strcmp(getenv("PMC_KERNEL") ?: "", "6.1-debug");
}

uint64_t tolerance(uint64_t count)
{
	return is_emulated() || !count ? 0 : count / 1000 + 200;
}

bool is_count(uint64_t count, uint64_t seen)
{
	return seen >= count && seen - count <= tolerance(count);
}
