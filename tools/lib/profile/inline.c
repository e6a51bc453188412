// SPDX-License-Identifier: MIT
/* An exported copy of each function that the public headers define inline. */
#define PMC_INLINE	extern inline

#include "../libpmc_profile.h"
