// SPDX-License-Identifier: MIT
/* Opening /dev/pmc, and the questions that need no set. */
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "device.h"
#include "error.h"
#include "events/events.h"

#define DEVICE		"/dev/pmc"
#define CLASS_DEVICE	"/sys/class/misc/pmc"

static __cold int explain_open(int error)
{
	if (error == ENOENT && !access(CLASS_DEVICE, F_OK))
		return pmc__fail(error, PMC_REASON_NO_MODULE,
				 "the pmc module is loaded but %s is missing; pass it into this container",
				 DEVICE);
	if (error == ENOENT || error == ENODEV || error == ENXIO)
		return pmc__fail(error, PMC_REASON_NO_MODULE,
				 "the pmc module is not loaded; run 'sudo modprobe pmc', or 'make load' in its source tree");
	if (error == EACCES || error == EPERM)
		return pmc__fail(error, PMC_REASON_NO_ACCESS,
				 "this user may not open %s; join the group 'pmc', or run as root",
				 DEVICE);
	return pmc__fail_system("open " DEVICE);
}

int pmc__open_device(void)
{
	int fd = open(DEVICE, O_RDWR | O_CLOEXEC);

	return fd < 0 ? explain_open(errno) : fd;
}

int pmc__ask(unsigned long command, void *argument, const struct pmc_refusal *refusal,
	     const struct request *request)
{
	int fd = pmc__open_device();
	int result;

	if (fd < 0)
		return -1;
	result = ioctl(fd, command, argument) ? pmc__refused(refusal, request) : 0;
	pmc__close(fd);
	return result;
}

int pmc__check_size(size_t size, size_t least)
{
	if (size < least || size > PMC_MAX_STRUCT_SIZE)
		return misuse("%zu is not the size of the struct; pass its sizeof", size);
	return 0;
}

int pmc_get_info(struct pmc_info *info, size_t size)
{
	if (pmc__check_size(size, sizeof(info->size)))
		return -1;
	memset(info, 0, size);
	info->size = size;
	return pmc__ask(PMC_IOC_INFO, info, NULL,
			&(struct request){ .action = "describe the counters" });
}

int pmc_events_query(const struct pmc_events *events, size_t index, struct pmc_query *query,
		     size_t size)
{
	const struct pmc_event_info *info = pmc__event_at(events, index);
	struct pmc_event event;

	if (!info || pmc__check_size(size, offsetof(struct pmc_query, counters)))
		return -1;
	memset(query, 0, size);
	query->size = size;
	if (info->absent) {
		query->reason = info->absent;
		return 0;
	}
	pmc__to_driver_event(info, &event);
	query->event_size = sizeof(event);
	query->event = (uintptr_t)&event;
	return pmc__ask(PMC_IOC_QUERY, query, NULL,
			&(struct request){ .action = "look the event up" });
}
