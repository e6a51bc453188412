/* SPDX-License-Identifier: MIT */
/* Each function here records a failure of the calling thread, sets errno and returns -1. */
#ifndef LIBPMC_ERROR_H
#define LIBPMC_ERROR_H

#include <errno.h>

#include "util.h"

__cold __printf(3, 4) int pmc__fail(int error, unsigned int reason, const char *text, ...);

/* "cannot ACTION: ", then what errno says. */
__cold int pmc__fail_system(const char *action);

/* Add to the failure that was just recorded: the event at fault, or words in front of it. */
__cold int pmc__set_error_event(int event);
__cold __printf(1, 2) int pmc__prefix_error(const char *text, ...);

#define syntax_error(...)	pmc__fail(EINVAL, PMC_REASON_SYNTAX, __VA_ARGS__)
#define misuse(...)		pmc__fail(EINVAL, PMC_REASON_MALFORMED, __VA_ARGS__)
#define no_memory()		pmc__fail(ENOMEM, PMC_REASON_NO_MEMORY, "out of memory")

#endif /* LIBPMC_ERROR_H */
