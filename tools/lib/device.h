/* SPDX-License-Identifier: MIT */
/* Opening /dev/pmc, and reporting its refusals. */
#ifndef LIBPMC_DEVICE_H
#define LIBPMC_DEVICE_H

#include "descriptor.h"

/* What was asked for, so that a refusal can name it. Any of these may be NULL. */
struct request {
	const char *action;		/* completes "cannot ..." */
	const char *event;		/* the name of the event at fault */
	const char *name;		/* of the set or published counter */
	const struct pmc_attach *target;
};

/* Fails unless @size, which a caller gave for a struct, is from @least to PMC_MAX_STRUCT_SIZE. */
int pmc__check_size(size_t size, size_t least);

int pmc__open_device(void);

/*
 * Make @device a blank descriptor for published counters or sites. If it is still the one
 * that a child inherited, this needs no right to open the device. Returns 0 or -1.
 */
int pmc__reopen_device(struct tracked_fd *device);

/* Open the device, make one ioctl and close it again. */
int pmc__ioctl_once(unsigned long command, void *argument, const struct pmc_refusal *refusal,
		    const struct request *request);

/* Record the failure of an ioctl, whose errno is still set. @refusal may be NULL. */
__cold int pmc__refused(const struct pmc_refusal *refusal, const struct request *request);

#endif /* LIBPMC_DEVICE_H */
