// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/mman.h>

#include "app.h"
#include "check.h"
#include "request.h"
#include "task.h"

static void prepare_set_request(struct request *request)
{
	check(!try_configure(request->fd, CONFIG(0, SOFTWARE(TASK_CLOCK))).error);
	if (request->command == PMC_IOC_ATTACH) {
		request->attach = attach_request(PMC_TARGET_THREAD, 0, 0);
		request->refusal = &request->attach.refusal;
		return;
	}

	on_self(request->fd);
	if (request->command == PMC_IOC_READ)
		request->totals = totals_request(&request->reading, 1);
	else
		request->rows = rows_request(&request->row, &request->reading, 1);
}

void prepare_request(struct request *request, unsigned long command)
{
	memset(request, 0, sizeof(*request));
	request->fd = open_device();
	request->command = command;

	switch (command) {
	case PMC_IOC_INFO:
		request->info.size = sizeof(request->info);
		break;
	case PMC_IOC_QUERY:
		request->event = SOFTWARE(TASK_CLOCK);
		request->query = query_request(&request->event);
		break;
	case PMC_IOC_CONFIGURE:
		request->event = SOFTWARE(TASK_CLOCK);
		request->config = config_of(0, &request->event, 1);
		request->refusal = &request->config.refusal;
		break;
	case PMC_IOC_DECLARE:
		request->declare = declare_request("apples", PMC_APP_SUM);
		request->refusal = &request->declare.refusal;
		break;
	case PMC_IOC_READ_APP:
		declare(request->fd, "apples", PMC_APP_SUM);
		request->app = app_request(0, PMC_APP_ALL, &request->value, 1);
		request->refusal = &request->app.refusal;
		break;
	case PMC_IOC_SAMPLE:
		check(!try_configure(request->fd, KNOWN_CONFIG(0)).error);
		request->sampling.size = sizeof(request->sampling);
		request->sampling.period = PMC_MAX_PERIOD;
		request->sampling.ring_size = PMC_MIN_RING_SIZE;
		request->refusal = &request->sampling.refusal;
		break;
	case PMC_IOC_SITES:
	case PMC_IOC_REGIONS:
		request->sites.size = sizeof(request->sites);
		request->refusal = &request->sites.refusal;
		break;
	default:
		prepare_set_request(request);
	}
	request->size = request->stated_size;
}

int try_request(struct request *request)
{
	return try_ioctl(request->fd, request->command, request->bytes);
}

unsigned char *before_guard_page(size_t size)
{
	size_t room = (size / PAGE_BYTES + 1) * PAGE_BYTES;
	unsigned char *end = (unsigned char *)shared_memory(room + PAGE_BYTES) + room;

	must(mprotect(end, PAGE_BYTES, PROT_NONE));
	return end;
}
